package code

import (
	"path"
	"slices"
	"strings"
	"sync"
)

// LanguageOf returns the language of a file by its name, or nil.
func LanguageOf(file string) *Language {
	name := strings.ToLower(path.Base(file))
	if l := languages()[name]; l != nil {
		return l
	}
	return languages()[path.Ext(name)]
}

var languages = sync.OnceValue(func() map[string]*Language {
	quoted := func(mark string) span { return span{open: mark, close: mark, kind: String} }
	long := func(mark string) span { return span{open: mark, close: mark, kind: String, multiline: true} }
	toEnd := func(mark string) span { return span{open: mark, kind: Comment} }
	block := func(open, end string) span {
		return span{open: open, close: end, kind: Comment, multiline: true, raw: true}
	}
	double, single := quoted(`"`), quoted("'")
	// A lone apostrophe is also a lifetime, a prime, or part of a word.
	character := span{open: "'", close: "'", kind: String, longest: len(`'\x00'`)}
	paired := span{open: "'", close: "'", kind: String, raw: true, longest: 1 << 20}
	hash := span{open: "#", kind: Comment, afterSpace: true}
	likeC := func(more ...span) []span {
		return slices.Concat(more, []span{toEnd("//"), block("/*", "*/"), double})
	}
	const common = "if else for while do break continue return switch case default true false "
	const classes = common + "class interface enum extends implements new this super try catch finally throw import " +
		"package public private protected static final abstract null void const "

	all := map[string]*Language{}
	add := func(names, keywords string, spans ...span) *Language {
		l := &Language{spans: spans, keywords: map[string]bool{}}
		for word := range strings.FieldsSeq(keywords) {
			l.keywords[word] = true
		}
		for name := range strings.FieldsSeq(names) {
			all[name] = l
		}
		return l
	}
	add(".go", "if else for break continue return switch case default true false chan const defer fallthrough func go "+
		"goto import interface map nil package range select struct type var iota",
		likeC(single, span{open: "`", close: "`", kind: String, multiline: true, raw: true})...)
	add(".js .jsx .mjs .cjs .ts .tsx .mts .vue .svelte", classes+"as async await delete export from function in "+
		"instanceof let of readonly type typeof undefined var yield", likeC(single, long("`"))...)
	add(".c .h .cc .cpp .cxx .hpp .hh .m .mm .cu .zig .proto", common+"auto bool char class const constexpr define "+
		"delete double endif enum extern float fn goto ifdef ifndef include inline int long message namespace new "+
		"nullptr NULL private protected pub public short signed sizeof static struct template this typedef typename "+
		"union unsigned using var virtual void volatile", likeC(single)...)
	add(".java .kt .kts .scala .groovy .gradle .cs .dart .swift", classes+"as async await boolean def double extension "+
		"float fun func guard in int internal is let long match namespace nil object override protocol record sealed "+
		"self struct throws trait using val var when", likeC(long(`"""`), single)...)
	add(".php", classes+"array as echo elseif fn foreach function match namespace use", likeC(single, hash)...)
	add(".rs", "if else for while break continue return true false as async await const crate dyn enum extern fn impl "+
		"in let loop match mod move mut pub ref self Self static struct super trait type unsafe use where",
		likeC(character)...)
	add(".py .pyi .bzl", "and as assert async await break case class continue def del elif else except False finally "+
		"for from global if import in is lambda match None nonlocal not or pass raise return self True try while "+
		"with yield", long(`"""`), long("'''"), double, single, toEnd("#"))
	add(".rb .rake .ex .exs .pl .pm .r .jl gemfile rakefile", "alias and begin break case class cond def defmodule "+
		"defp do else elsif end ensure false fn for function if import in module my next nil not or raise require "+
		"rescue return self sub then true unless until use when while yield", long(`"""`), double, single, hash)
	add(".sh .bash .zsh .fish .mk makefile .bashrc .zshrc .envrc", "case do done elif else esac exit export fi for "+
		"function if ifeq ifneq endif in include local readonly return set then trap until while", double, paired, hash)
	add("dockerfile .dockerfile containerfile", "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM LABEL RUN USER VOLUME "+
		"WORKDIR", double, paired, hash)
	add(".yml .yaml .toml .ini .cfg .conf .env .tf .hcl .nix .cmake .gitignore", "true false null",
		long(`"""`), double, paired, hash)
	add(".json .jsonc .jsonl .json5", "true false null", likeC()...)
	add(".lua", "and break do else elseif end false for function if in local nil not or repeat return then true until "+
		"while", block("--[[", "]]"), toEnd("--"), double, single)
	add(".hs .elm", "case class data deriving do else if import in instance let module newtype of then type where",
		block("{-", "-}"), toEnd("--"), double, character)
	add(".sql", "add all alter and as asc begin by case column commit constraint create default delete desc distinct "+
		"drop else end exists foreign from group having if in index inner insert into is join key left limit not null "+
		"on or order primary references select set table then union unique update values view when where with",
		toEnd("--"), block("/*", "*/"), double, paired).foldCase = true
	add(".css .scss .less", "important import media supports keyframes", block("/*", "*/"), double, single)
	add(".html .htm .xml .svg .plist", "", block("<!--", "-->"), double)
	add(".md .markdown", "", block("<!--", "-->"), span{open: "`", close: "`", kind: String, raw: true, longest: 200})
	return all
})
