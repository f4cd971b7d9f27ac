package console

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// series is the numbered files of one kind in a folder.
type series struct{ dir, suffix string }

func logsIn(dir string) series { return series{dir, ".log"} }

func packsIn(dir string) series { return series{dir, ".pack"} }

func (s series) path(n int64) string { return filepath.Join(s.dir, strconv.FormatInt(n, 10)+s.suffix) }

// list returns the numbers in use, in order.
func (s series) list() []int64 {
	entries, _ := os.ReadDir(s.dir)
	var numbers []int64
	for _, e := range entries {
		name, ours := strings.CutSuffix(e.Name(), s.suffix)
		if n, err := strconv.ParseInt(name, 10, 64); ours && err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// keep removes the files that are not wanted.
func (s series) keep(wanted func(n int64) bool) {
	for _, n := range s.list() {
		if !wanted(n) {
			_ = os.Remove(s.path(n))
		}
	}
}

func (s series) clear() { s.keep(func(int64) bool { return false }) }

// size adds up the files.
func (s series) size() (total int64) {
	for _, n := range s.list() {
		if info, err := os.Stat(s.path(n)); err == nil {
			total += info.Size()
		}
	}
	return total
}
