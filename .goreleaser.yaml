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
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - files:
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

changelog:
  disable: true
