package git

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"construct/internal/api"
)

// generatedNames are the names of lock files, and of files that programs write.
var generatedNames = strings.Fields(`*.lock *.lockb *.lockfile *-lock.json *-lock.yaml *.lock.json npm-shrinkwrap.json
	go.sum go.work.sum Package.resolved .terraform.lock.hcl *.min.js *.min.css *.js.map *.css.map *.pb.go *_pb2.py`)

func hasGeneratedName(name string) bool {
	return slices.ContainsFunc(generatedNames, func(pattern string) bool {
		ok, _ := path.Match(pattern, path.Base(name)) // the patterns are well formed
		return ok
	})
}

// markGenerated flags files by their names, by a notice in their first lines, and by the linguist-generated attribute,
// which has the last word.
func markGenerated(ctx context.Context, g git, files []api.FileDiff) error {
	if len(files) == 0 {
		return nil
	}
	const headLines = 6
	notice := regexp.MustCompile(`Code generated .* DO NOT EDIT|@generated\b`)
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Path
		files[i].Generated = hasGeneratedName(f.Path)
		if len(f.Hunks) > 0 && f.Hunks[0].NewStart <= 1 {
			lines := f.Hunks[0].Lines
			files[i].Generated = files[i].Generated ||
				slices.ContainsFunc(lines[:min(len(lines), headLines)], notice.MatchString)
		}
	}
	attributes, err := g.feed(names).list(ctx, "check-attr", "-z", "--stdin", "linguist-generated")
	for i := range min(len(files), len(attributes)/3) {
		if value := attributes[3*i+2]; value != "unspecified" {
			files[i].Generated = value == "set" || value == "true"
		}
	}
	return err
}
