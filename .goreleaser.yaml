version: 2
project_name: construct

before:
  hooks:
    - go run ./internal/dev/manual .tools/manual

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X construct/internal/api.release={{.Version}} -X construct/internal/api.commit={{.FullCommit}}
      # A snapshot may go without these, and then cannot update itself. A release may not.
      - -X construct/internal/update.Key={{if .IsSnapshot}}{{envOrDefault "CONSTRUCT_RELEASE_KEY" ""}}{{else}}{{.Env.CONSTRUCT_RELEASE_KEY}}{{end}}
      - -X construct/internal/update.Address={{if .IsSnapshot}}{{envOrDefault "CONSTRUCT_RELEASE_URL" ""}}{{else}}{{.Env.CONSTRUCT_RELEASE_URL}}{{end}}
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  # `construct update` finds the version and the system in this name.
  - name_template: "construct_{{.Version}}_{{.Os}}_{{.Arch}}"
    formats: [tar.gz]
    files:
      - README.md
      - docs/*
      - {src: .tools/manual/man/*, dst: man, strip_parent: true}
      - {src: .tools/manual/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    description: A terminal multiplexer for fleets of coding agents
    maintainer: The construct maintainers
    section: utils
    recommends: [git]
    suggests: [openssh-client, bubblewrap, chromium]
    contents:
      - {src: .tools/manual/man/*, dst: /usr/share/man/man1/}
      - {src: .tools/manual/completions/construct.bash, dst: /usr/share/bash-completion/completions/construct}
      - {src: .tools/manual/completions/construct.zsh, dst: /usr/share/zsh/vendor-completions/_construct}
      - {src: .tools/manual/completions/construct.fish, dst: /usr/share/fish/vendor_completions.d/construct.fish}
      - {src: README.md, dst: /usr/share/doc/construct/README.md}
      - {src: docs/*, dst: /usr/share/doc/construct/docs/}

checksum:
  name_template: checksums.txt

signs:
  - artifacts: checksum
    cmd: minisign
    args: [-S, -s, "{{.Env.MINISIGN_SECRET_KEY_FILE}}", -m, "${artifact}", -x, "${signature}", -t, "construct {{.Version}}"]
    signature: "${artifact}.minisig"
    stdin: '{{envOrDefault "MINISIGN_PASSWORD" ""}}'

changelog:
  disable: true
