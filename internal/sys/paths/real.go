package paths

import "path/filepath"

// Real returns the one spelling of a path that exists: with links resolved and, on a file system that ignores the case
// of letters, in the case that is stored. Two paths name the same file if their Real ones are equal.
func Real(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return storedCase(resolved), nil
}
