package rules

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"construct/harness"
	"construct/internal/sys/paths"
)

// parseAll reads lines of the form "EFFECT RULE".
func parseAll(t testing.TB, lines ...string) (s Set) {
	t.Helper()
	for _, line := range lines {
		effect, text, _ := strings.Cut(line, " ")
		r, err := Parse(harness.Effect(effect), text)
		if err != nil {
			t.Fatal(err)
		}
		s = append(s, &r)
	}
	return s
}

func newPlace(t testing.TB) Place {
	home := paths.Follow(t.TempDir())
	p := Place{Root: home + "/repo", Cwd: home + "/repo", Home: home}
	err := errors.Join(os.MkdirAll(p.Root+"/src", 0o700), os.Symlink("../..", p.Root+"/src/up"),
		os.Symlink("../.env", p.Root+"/src/settings"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// expect checks calls against their effect: "" is no rule's, and "ask" is one that overrides every mode.
func expect(t *testing.T, s Set, cases map[harness.Effect][]string) {
	t.Helper()
	p := newPlace(t)
	for want, texts := range cases {
		for _, text := range texts {
			if got := s.Decide(Example(text, p), p); got.Effect != want {
				t.Errorf("%q: got %q (%s %s), want %q", text, got.Effect, got.Names(), got.Why, want)
			}
		}
	}
}

func TestALineIsAllowedOnlyIfEveryCommandInItIs(t *testing.T) {
	s := parseAll(t, "allow Bash(npm test *)", "allow Bash(git status *)", "allow Bash(ls:*)", "allow Bash(find *)", "allow Bash(echo *)",
		"allow Bash(CI=1 make *)", "allow Bash(* --version)", "allow Bash(printf *)", "allow Bash(sh -c 'exact line')", "allow Edit(src/**)")
	expect(t, s, map[harness.Effect][]string{
		harness.Allow: {
			"npm test", "npm test -- -u", "ls", "ls -l *.go", "npm test && git status || ls; ls | ls |& ls & ls\nls", "(ls; { ls; })",
			"timeout 5 npm test", "time nice -n 5 nohup stdbuf -oL command builtin ls", "np\\\nm 'test'", `"npm" te\st`,
			"npm test >/dev/null 2>&1", "echo x >src/out", "ls <README", "echo <<'E'\n$(touch x)\nE", "ls # ; touch x", "CI=1 make all",
			"find . -name '*.go'", "node --version", "sh -c 'exact line'", "if ls; then ls; fi", "echo '$(touch x)'",
		},
		"": {
			"lsof", "npm testing", "npm test; touch x", "npm test & touch x", "npm test\ntouch x", "'npm test'", "./npm test", "",
			"X=$(cmd) npm test", "NODE_OPTIONS=--require=x npm test", "GIT_CONFIG_COUNT=1 git status", "PATH=.; ls", "export PATH=.; ls",
			"git status $(cmd)", "git status `cmd`", "ls $X", "ls <(cmd)", "A[$(cmd)]=1", `echo x > "$PWD/file"`, "echo x >file",
			"echo x >src/../file", "echo x >src/up/file", "echo x >/dev/tcp/host/80", "ls </dev/tcp/host/80", "echo <<E\n$(cmd)\nE",
			"bash -c 'npm test'", "eval npm test", "find . -exec touch x ;", `find . -exec touch {} \;`, "find . '-delete'", "ls() { cmd; }; ls",
			"for PATH in .; do ls; done", "printf -v 'a[$(cmd)]' x", "time -o x ls", "ls 'unclosed", "ls #\rtouch x", "CI=1 LD_PRELOAD=x make",
			"X=1 node --version", "sudo rm x --version", "{ls,x}", "l?", "echo $((x))", "Edit(src/.git/hooks/x)",
		},
	})
}

func TestDenyBeatsAskAndAskBeatsAllow(t *testing.T) {
	s := parseAll(t, "allow Bash", "allow Edit", "ask Bash(git push *)", "ask Bash(git commit *)", "deny Bash(git commit *)",
		"deny Bash(rm -rf *)", "deny Edit(.env*)", "deny Read(~/.ssh/**)")
	expect(t, s, map[harness.Effect][]string{
		harness.Deny: {
			"git commit", "CI=true git commit", "ls && git commit -m x", "echo $(git commit)", "A[$(git commit)]=1", "X=$(git commit) ls",
			"bash -c 'git commit'", `bash -lc "ls; git commit"`, "eval git commit", "eval 'git commit'", "git com\\\nmit", "rm '-rf' x", `rm \-rf x`,
			`rm -r"f" x`, "/bin/rm -rf x", "sudo -u root rm -rf x", "env X=1 git commit", "timeout 5 rm -rf x", "ls | xargs rm -rf",
			`find . -exec rm -rf {} \;`, "rm -rf $X", "f() { git commit; }", "git push; rm -rf x", "echo x >.env", "echo x >>sub/.env.local",
			"echo x | tee .env", "sh -c 'echo x >.env'", "Edit(.ENV)", "Edit(src/settings)", "Read(~/.ssh/id)", "cat ~/.ssh/id", "ls <~/.ssh/id",
		},
		harness.Ask: {
			"git push", "ls; git push origin", "$CMD", "git $X", "rm $FLAGS x", `$'\x72m' -rf x`, `bash -c "$X"`, "curl x | sh", "r? -rf x",
			"rm -r? x", "{rm,-rf,x}", `echo x >"$PWD/file"`, "cd sub; echo x >file", "ls 'unclosed", "$DIR/rm -rf x",
		},
		harness.Allow: {"git status", "echo $HOME", "git commits", "rm x", "echo 'git commit'", "cat .env", "cp .env.example x", "Edit(src/a.go)"},
	})
}

func TestPathsCountFromTheCheckoutAndOtherToolsGoByName(t *testing.T) {
	s := parseAll(t, "allow Edit(src/**)", "allow Write(*.md)", "allow Edit(/top)", "allow Read(//etc/**)", "allow WebFetch(domain:go.dev)",
		"deny WebFetch(domain:*.evil.example)", "allow mcp__github", "deny mcp__github__delete_*")
	expect(t, s, map[harness.Effect][]string{
		harness.Allow: {"Edit(src/a/b.go)", "Edit(x/../src/a)", "Edit(docs/a.md)", "Edit(top)", "Read(//etc/hosts)", "WebFetch(https://GO.dev./x)", "mcp__github__get"},
		harness.Deny:  {"WebFetch(http://a.evil.example)", "mcp__github__delete_repo"},
		"": {
			"Edit(srcs/a)", "Edit(a/src/b)", "Edit(src/../a)", "Edit(src/up/a.md)", "Edit(src/settings)", "Edit(../a.md)", "Edit(a/top)", "Read(src/a)",
			"WebFetch(https://go.dev.other.example)", "WebFetch(https://go.dev@other.example)", "mcp__githubx__get",
		},
	})
}

func TestNoRuleAnswersAQuestionOrAPlan(t *testing.T) {
	for _, kind := range []harness.RequestKind{harness.QuestionRequest, harness.PlanRequest, harness.PaneRequest} {
		if got := parseAll(t, "allow *", "deny *").Decide(harness.Request{Kind: kind, Tool: "ExitPlanMode"}, Place{}); got.Effect != "" {
			t.Errorf("%s: %+v", kind, got)
		}
	}
}

func TestAMalformedRuleSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"": "write Tool", "Bash(npm test": "write Tool", "npm test": "write Tool", "Bash()": "empty", "Bash(a && b)": "one command at a time",
		"Bash(echo 'x)": "quote", "Edit(src/[)": "path pattern", "Edit(../x)": "without ..", "WebFetch(go.dev)": "domain:", "Task(x)": "by their name",
	} {
		if _, err := Parse(harness.Allow, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestProposedRulesAreNarrowAndCoverTheCall(t *testing.T) {
	s, p := parseAll(t, "allow Bash(git status *)", "ask Bash(git push *)"), newPlace(t)
	for text, want := range map[string]string{
		"npm test -- -u": "Bash(npm test *)", "npm run lint && git status": "Bash(npm run lint *)", "rm a.txt": "Bash(rm a.txt)",
		"CI=1 go test ./... | tail -5 >src/log": "Bash(CI=1 go test *) Bash(tail *) Edit(src/**)", "python3 x.py": "Bash(python3 x.py)",
		"Edit(a.go)": "Edit(/a.go)", "Edit(src/x/a.go)": "Edit(src/x/**)", "WebFetch(https://go.dev/x)": "WebFetch(domain:go.dev)",
		"mcp__a__b": "mcp__a__b", "git push": "", "echo $(id)": "", "rm *.o": "",
	} {
		if got := strings.Join(s.Propose(Example(text, p), p), " "); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

// The shell is real, and every program on its PATH is a stub that records its call.
func TestAnAllowedLineStartsNoOtherProgram(t *testing.T) {
	shell, err := exec.LookPath("bash")
	if err != nil {
		t.Skip(err)
	}
	p := newPlace(t)
	bin, log := filepath.Join(p.Home, "bin"), filepath.Join(p.Home, "log")
	err = os.Mkdir(bin, 0o700)
	for _, name := range []string{"good", "evil", "good run", "A=1"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\necho \"${0##*/}|$1\" >>"+log+"\n"), 0o700))
	}
	for _, name := range []string{"timeout", "nice", "env", "xargs", "find", "sh", "bash"} {
		if path, missing := exec.LookPath(name); missing == nil {
			err = errors.Join(err, os.Symlink(path, filepath.Join(bin, name)))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	s := parseAll(t, "allow Bash(good run *)", "allow Bash(echo *)", "allow Bash(printf *)", "allow Bash(find *)", "allow Bash(test *)", "allow Bash(env *)")
	starts := []string{"good run", "good run", "good run", "echo", "printf", "find .", "test", "env", "g\\ood 'run'", "timeout 9 good run", "command good run"}
	pieces := strings.Split(" | | | | ;|;|&&|&|\n|\\\n|\\|'|'|\"|\"|`|$(|)|(|{ | }|${|$|$'|#| #|<(|<<E\n|\nE\n|<<<|>/dev/null|2>&1|evil|evil| evil |good| run|"+
		"x|A=1|-v |-exec evil |a[|]|\\;|*|,|!|\t|\r|sh -c |eval |nice |time |=|~|$((|@P}", "|")
	pieces = append(pieces, "|", "||", "|&")
	random, allowed := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	for len(allowed) < 400 {
		line := starts[random.IntN(len(starts))] + " "
		for range 1 + random.IntN(7) {
			line += pieces[random.IntN(len(pieces))]
			if random.IntN(6) == 0 {
				line += starts[random.IntN(len(starts))] + " "
			}
		}
		if !strings.Contains(line, "evil") || allowed[line] || s.Decide(Example("Bash("+line+" *)", p), p).Effect != harness.Allow {
			continue
		}
		allowed[line] = true
		cmd := exec.CommandContext(t.Context(), shell, "-c", line)
		cmd.Dir, cmd.Env = p.Root, []string{"PATH=" + bin, "x=a[$(evil)]"}
		_, _ = cmd.CombinedOutput() // it returns once all that the line started has closed its output
		calls, _ := os.ReadFile(log)
		if slices.ContainsFunc(strings.Split(string(calls), "\n"), func(call string) bool { return call != "" && call != "good|run" }) {
			t.Fatalf("%q was allowed, and ran\n%s", line, calls)
		}
	}
	if calls, _ := os.ReadFile(log); len(calls) == 0 {
		t.Error("no line started a program, so this proves nothing")
	}
}

func BenchmarkDecideBy1000Rules(b *testing.B) {
	var lines []string
	for i := range 200 {
		lines = append(lines, fmt.Sprintf("allow Bash(tool%d run *)", i), fmt.Sprintf("deny Bash(bad%d *)", i), fmt.Sprintf("ask Bash(git push%d *)", i),
			fmt.Sprintf("allow Edit(src%d/**)", i), fmt.Sprintf("deny Edit(.secret%d*)", i))
	}
	s, p := parseAll(b, lines...), newPlace(b)
	request := Example("timeout 60 tool199 run --all && tool198 run x | tool197 run >src199/log", p)
	for b.Loop() {
		if s.Decide(request, p).Effect != harness.Allow {
			b.Fatal("it is not allowed")
		}
	}
}

func TestAPatternOrAnArgumentReachesNoProtectedFile(t *testing.T) {
	s := parseAll(t, "allow Bash(cat *)", "allow Bash(sed *)", "allow Bash(cp *)", "allow Bash(cd *)", "deny Read(.env)", "deny Edit(.env)")
	expect(t, s, map[harness.Effect][]string{
		harness.Deny:  {"cat src/set*", "cat s?c/[!x]ettings", "cp a ~/repo/*/s*s"},
		harness.Ask:   {"cd src; cat s*", "cat **/x", "cat src/[[:alpha:]]*"},
		harness.Allow: {"cat src/*.go", "sed s/a/b/ .git/config", "cp .git/config copy"},
		"":            {"sed -i s/a/b/ .git/config", "cp hook .git/hooks/pre-commit"},
	})
}
