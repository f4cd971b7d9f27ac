package smith

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"construct/harness"
	"construct/internal/agent/tools"
	"construct/internal/sys/textfile"
)

// Sizes of what the reading tools return.
const (
	pageLines  = 2000
	pageBytes  = tools.MaxOutput - 1000
	mostNames  = 1000
	mostFound  = 200
	foundBytes = 400 // of one matching line
)

func (f files) readingTools() []tool {
	const ignoring = " In a git repository it leaves out what git ignores."
	return []tool{
		reading("read_file", "Read a text file. Each line comes after its number and a tab, which are not part of it.",
			f.read),
		reading("list_dir", "List a folder. Folders end in a slash.", f.list),
		reading("find_files", "Find files by name."+ignoring, f.find),
		reading("grep", "Search the text of files, and return each matching line as path:number:text."+ignoring, f.grep),
	}
}

type readInput struct {
	Path   string `json:"path" jsonschema:"The file."`
	Offset int    `json:"offset,omitempty" jsonschema:"The first line to read, counted from 1."`
	Limit  int    `json:"limit,omitempty" jsonschema:"How many lines. Default: 2000."`
}

// text returns a file's text, with no key in it: the caller may cut it.
func (f files) text(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder; use list_dir", f.short(path))
	case info.Size() > maxFile:
		return "", errTooLarge(f.short(path))
	}
	text, err := textfile.Read(path, maxFile)
	if strings.ContainsRune(text, 0) {
		return "", fmt.Errorf("%s is not text; use a shell command on it", f.short(path))
	}
	if errors.Is(err, textfile.ErrNotUTF8) {
		text, err = strings.ToValidUTF8(text, "\uFFFD"), nil
	}
	return f.keys.Replace(text), err
}

func errTooLarge(name string) error {
	return fmt.Errorf("%s is larger than %d MiB; use a shell command on it", name, maxFile>>20)
}

func (f files) read(_ context.Context, in readInput) (string, error) {
	path, err := f.resolve(in.Path)
	if err != nil {
		return "", err
	}
	text, err := f.text(path)
	if err != nil {
		return "", err
	}
	if text == "" {
		return "(the file is empty)", nil
	}
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	first, limit := max(in.Offset, 1), cmp.Or(max(in.Limit, 0), pageLines)
	if first > len(lines) {
		return "", fmt.Errorf("%s ends at line %d", in.Path, len(lines))
	}
	var out strings.Builder
	for i, line := range lines[first-1:] {
		if i == limit || (i > 0 && out.Len()+len(line) > pageBytes) {
			fmt.Fprintf(&out, "[the file has %d lines: read on with offset=%d]\n", len(lines), first+i)
			break
		}
		fmt.Fprintf(&out, "%d\t%s\n", first+i, line)
	}
	return out.String(), nil
}

type listInput struct {
	Path string `json:"path,omitempty" jsonschema:"The folder. Default: the session's."`
}

func (f files) list(_ context.Context, in listInput) (string, error) {
	path, err := f.resolve(in.Path)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		} else if target, err := os.Readlink(filepath.Join(path, name)); err == nil {
			name += " -> " + target
		}
		names = append(names, name)
	}
	return listing(names, mostNames, "(the folder is empty)"), nil
}

func listing(lines []string, most int, none string) string {
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("[only the first %d are shown: narrow the search]", most))
	}
	return cmp.Or(strings.Join(lines, "\n"), none)
}

type findInput struct {
	Pattern string `json:"pattern" jsonschema:"A glob such as src/**/*.go. One without a slash matches names at any depth."`
	listInput
}

func (f files) find(ctx context.Context, in findInput) (string, error) {
	found, err := f.matching(ctx, in.Path, in.Pattern)
	if err != nil {
		return "", err
	}
	for i, path := range found {
		found[i] = f.short(path)
	}
	return listing(found, mostNames, "No file matches."), nil
}

type grepInput struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression in RE2 syntax."`
	Path       string `json:"path,omitempty" jsonschema:"A file or a folder. Default: the session's folder."`
	Glob       string `json:"glob,omitempty" jsonschema:"Only files that match this, such as *.go."`
	IgnoreCase bool   `json:"ignore_case,omitempty" jsonschema:"Match upper and lower case alike."`
}

func (f files) grep(ctx context.Context, in grepInput) (string, error) {
	if in.IgnoreCase {
		in.Pattern = "(?i)" + in.Pattern
	}
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return "", err
	}
	candidates, err := f.matching(ctx, in.Path, cmp.Or(in.Glob, "*"))
	if err != nil {
		return "", err
	}
	var found []string
	for _, path := range candidates {
		if ctx.Err() != nil || len(found) > mostFound {
			break
		}
		text, err := f.text(path)
		if err != nil && len(candidates) == 1 {
			return "", err // among many, what is not text is passed over
		}
		number, before := 0, len(found)
		for line := range strings.Lines(text) {
			number++
			line = strings.TrimSuffix(line, "\n")
			if len(found) <= mostFound && pattern.MatchString(line) {
				found = append(found, fmt.Sprintf("%s:%d:%s", f.short(path), number, tools.Clip(line, foundBytes)))
			}
		}
		if len(found) > before && !f.maySearch(ctx, path) {
			found = found[:before]
		}
	}
	return listing(found, mostFound, "No line matches."), ctx.Err()
}

// maySearch reports whether no rule denies reading a file, or wants the user to be asked.
func (f files) maySearch(ctx context.Context, path string) bool {
	if f.rules == nil {
		return true
	}
	ruling, err := f.rules.Check(ctx, harness.Request{Kind: harness.ToolRequest, Tool: "read_file", Reads: true,
		Paths: []string{path}})
	return err == nil && ruling.Effect != harness.Deny && ruling.Effect != harness.Ask
}

// matching returns the files under root that match a glob; or root, if that is a file.
func (f files) matching(ctx context.Context, root, glob string) ([]string, error) {
	if !doublestar.ValidatePattern(glob) {
		return nil, fmt.Errorf("%q is not a glob; write one like **/*.go", glob)
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	root, err := f.resolve(root)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	names, err := filesUnder(ctx, root)
	var found []string
	for _, name := range names {
		path := filepath.Join(root, name)
		if !doublestar.MatchUnvalidated(filepath.Clean(glob), name) && !doublestar.MatchUnvalidated(glob, path) {
			continue
		}
		if _, err := os.Lstat(path); err == nil { // git lists deleted files too
			found = append(found, path)
		}
	}
	return found, err
}

// filesUnder lists the files that git does not ignore, or all of them where git knows of none.
func filesUnder(ctx context.Context, root string) (names []string, err error) {
	// A repository's fsmonitor setting names a program, which a reading tool must not run.
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "-C", root, "ls-files", "-z", "--cached",
		"--others", "--exclude-standard")
	if out, err := git.Output(); err == nil && len(out) > 0 {
		return slices.Compact(slices.Sorted(strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00"))), nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name == ".":
			return err
		case err != nil, entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		}
		return ctx.Err()
	})
	return names, err
}
