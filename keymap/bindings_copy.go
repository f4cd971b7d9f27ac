package keymap

import "strings"

// copyKeys are the keys of copy mode in its two sets. Hints show the last key of each.
var copyKeys = []struct{ command, vi, emacs string }{
	{"cursor-left", "h Left BSpace", "C-b Left"},
	{"cursor-right", "l Right", "C-f Right"},
	{"cursor-up", "k Up", "C-p Up"},
	{"cursor-down", "j Down", "C-n Down"},
	{"next-word", "w", ""},
	{"next-space", "W", ""},
	{"next-word-end", "e", ""},
	{"next-space-end", "E", ""},
	{"past-word", "", "M-f"},
	{"previous-word", "b", "M-b"},
	{"previous-space", "B", ""},
	{"start-of-line", "0 Home", "C-a Home"},
	{"back-to-indentation", "^", "M-m"},
	{"end-of-line", "$ End", ""},
	{"past-end-of-line", "", "C-e End"},
	{"previous-paragraph", "{", "M-{"},
	{"next-paragraph", "}", "M-}"},
	{"previous-prompt", "[", "M-p"},
	{"next-prompt", "]", "M-n"},
	{"jump-forward", "f", "f"},
	{"jump-backward", "F", "F"},
	{"jump-to-forward", "t", "t"},
	{"jump-to-backward", "T", "T"},
	{"jump-again", ";", ";"},
	{"jump-reverse", ",", ","},
	{"top-line", "H", "M-R"},
	{"middle-line", "M", "M-r"},
	{"bottom-line", "L", ""},
	{"scroll-up", "C-y K C-Up", "C-Up"},
	{"scroll-down", "C-e J C-Down", "C-Down"},
	{"halfpage-up", "C-u", "M-Up"},
	{"halfpage-down", "C-d", "M-Down"},
	{"page-up", "C-b PageUp", "M-v PageUp"},
	{"page-down", "C-f PageDown", "C-v Space PageDown"},
	{"history-top", "g", "M-<"},
	{"history-bottom", "G", "M->"},
	{"search-backward", "?", "C-r"},
	{"search-forward", "/", "C-s"},
	{"search-again", "n", "n"},
	{"search-reverse", "N", "N"},
	{"search-word-backward", "#", ""},
	{"search-word-forward", "*", ""},
	{"select-characters", "v", ""},
	{"begin-selection", "Space", "C-Space"},
	{"select-line", "V", ""},
	{"rectangle-toggle", "C-v", "R"},
	{"other-end", "o", "C-x"},
	{"copy-and-leave", "C-j Enter y", "C-w Enter M-w"},
	{"clear-selection", "Escape", "Escape C-g"},
	{"leave-copy-mode", "C-c q", "C-c q"},
	{"pick-text", "u", "M-u"},
	{"edit-history", "C-o", "C-o"},
}

func copyModeKeys(emacs bool) (entries []entry) {
	for _, c := range copyKeys {
		keys := c.vi
		if emacs {
			keys = c.emacs
		}
		for key := range strings.FieldsSeq(keys) {
			entries = append(entries, entry{string(InCopyMode) + " " + key, c.command})
		}
	}
	return entries
}
