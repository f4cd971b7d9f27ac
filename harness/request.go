package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxCompared is the size in bytes of the largest file whose text a request shows.
const maxCompared = 8 << 20

// Diff returns a change to a file's text as a unified diff.
func Diff(path, before, after string) string { return udiff.Unified(path, path, before, after) }

// Abs resolves a path as the session's agent would.
func (s Spec) Abs(path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		return filepath.Join(Env(s.Env).Get("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(s.Cwd, path)
}

// NewRequest describes a call of which only the tool and the input are known. The methods of Request add the rest.
func NewRequest(tool string, input json.RawMessage) Request {
	return Request{Kind: ToolRequest, Tool: tool, Input: input, Summary: string(input)}
}

// Running returns the request as one to run a shell command.
func (r Request) Running(command string) Request {
	if command != "" {
		r.Kind, r.Command, r.Summary = CommandRequest, command, command
	}
	return r
}

// Naming returns the request with the paths that its call names.
func (r Request) Naming(spec Spec, paths ...string) Request {
	for _, path := range paths {
		if abs := spec.Abs(path); path != "" && !slices.Contains(r.Paths, abs) {
			r.Paths = append(slices.Clip(r.Paths), abs)
		}
	}
	return r
}

// Changing returns the request with one more file that it changes, and that file's diff.
func (r Request) Changing(spec Spec, path, diff string) Request {
	switch {
	case path == "":
		return r
	case r.Kind != EditRequest:
		r.Kind, r.Summary, r.Detail = EditRequest, path, ""
	case !slices.Contains(r.Paths, spec.Abs(path)):
		r.Summary += ", " + path
	}
	r.Detail += diff
	return r.Naming(spec, path)
}

// Writing is Changing for a call that replaces all of a file. The diff is against the file as it is now.
func (r Request) Writing(spec Spec, path, text string) Request {
	before, warning := Current(spec.Abs(path))
	return r.Changing(spec, path, warning+Diff(path, before, text))
}

// Appending is Changing for a call that adds text to the end of a file.
func (r Request) Appending(spec Spec, path, text string) Request {
	before, _ := Current(spec.Abs(path)) // what cannot be shown is not lost either
	return r.Changing(spec, path, Diff(path, before, before+text))
}

// Replacement is one change to part of a file.
type Replacement struct {
	Old, New string // without Old, New becomes the whole file
	All      bool   // at every place, and not only the first
}

// Replacing is Changing for a call that replaces parts of a file. CLIs also match text loosely, so a part that is not
// in the file as written is shown by itself, with a note that says so.
func (r Request) Replacing(spec Spec, path string, parts ...Replacement) Request {
	if len(parts) == 1 && parts[0].Old == "" {
		return r.Writing(spec, path, parts[0].New)
	}
	before, _ := Current(spec.Abs(path))
	after, loose := before, ""
	for _, p := range parts {
		if crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n"); !strings.Contains(after, p.Old) {
			if old := crlf.Replace(p.Old); strings.Contains(after, old) {
				p.Old, p.New = old, crlf.Replace(p.New)
			}
		}
		switch {
		case p.Old == "" || !strings.Contains(after, p.Old):
			loose += "This part was not found in " + path + " as written, so its line numbers are not the file's.\n" +
				Diff(path, strings.TrimSuffix(p.Old, "\n")+"\n", strings.TrimSuffix(p.New, "\n")+"\n")
		case p.All:
			after = strings.ReplaceAll(after, p.Old, p.New)
		default:
			after = strings.Replace(after, p.Old, p.New, 1)
		}
	}
	return r.Changing(spec, path, Diff(path, before, after)+loose)
}

// Current returns a file's text, which is empty if there is no file. If there is one that cannot be shown, the
// warning says so.
func Current(path string) (text, warning string) {
	info, err := os.Stat(path)
	var data []byte
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", ""
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxCompared:
		err = fmt.Errorf("it has %d bytes", info.Size())
	default:
		data, err = os.ReadFile(path)
		if slices.Contains(data, 0) {
			err = errors.New("it is not text")
		}
	}
	if err != nil {
		return "", fmt.Sprintf("This replaces all that %s holds now, which is not shown: %v.\n", path, err)
	}
	return string(data), ""
}

// FileInput is the input of a file tool, under the names that CLIs commonly give its fields.
type FileInput struct {
	Path       string  `json:"path"`
	SnakePath  string  `json:"file_path"`
	CamelPath  string  `json:"filePath"`
	Content    *string `json:"content"`
	Mode       string  `json:"mode"`
	Old        string  `json:"old_string"`
	New        *string `json:"new_string"`
	CamelOld   string  `json:"oldString"`
	CamelNew   *string `json:"newString"`
	All        bool    `json:"replace_all"`
	CamelAll   bool    `json:"replaceAll"`
	ManyPlaces bool    `json:"allow_multiple"`
}

// File returns the path that the input names, or "".
func (in FileInput) File() string { return cmp.Or(in.SnakePath, in.CamelPath, in.Path) }

// Editing is Changing for a call of a tool that is known to write files. It reports false if the input does not say how.
func (r Request) Editing(spec Spec, in FileInput) (_ Request, ok bool) {
	switch text := cmp.Or(in.New, in.CamelNew); {
	case in.File() == "":
	case text != nil:
		part := Replacement{cmp.Or(in.Old, in.CamelOld), *text, in.All || in.CamelAll || in.ManyPlaces}
		return r.Replacing(spec, in.File(), part), true
	case in.Content != nil && in.Mode == "append":
		return r.Appending(spec, in.File(), *in.Content), true
	case in.Content != nil:
		return r.Writing(spec, in.File(), *in.Content), true
	}
	return r, false
}
