//go:build !darwin

package paths

func storedCase(path string) string { return path }
