package sqltree

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Span is a stretch of a statement, in bytes. The zero Span stands for one that was not found.
type Span struct{ Start, End int }

// Found reports whether the span holds anything.
func (s Span) Found() bool { return s.End > s.Start }

// Holds reports whether another span lies within this one.
func (s Span) Holds(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Whole returns the query without the comments and semicolons around it.
func (s *Statement) Whole() Span {
	last := len(s.tokens) - 1
	for s.is(last, ";") {
		last--
	}
	return s.span(0, last)
}

// After returns what follows a part of a span.
func (s *Statement) After(part, of Span) Span {
	return s.span(s.tokenAt(part.End), s.tokenAt(of.End)-1)
}

// Text returns what a span holds.
func (s *Statement) Text(span Span) string { return s.SQL[span.Start:span.End] }

type token struct {
	Span
	// word is the text in lower case. That of a name after a dot or after as is empty, so that it passes for no keyword.
	word string
	// depth counts the brackets around it. A bracket stands outside itself.
	depth int
}

var tokenStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*|[eE]'(?:[^'\\]|\\.|'')*'|'(?:[^']|'')*'|"(?:[^"]|"")*"|\$(?:[a-zA-Z_]\w*)?\$|[\w\pL][\w\pL$]*|<=|>=|<>|!=|::|.)`)
})

func tokenize(sql string) (tokens []token) {
	depth, previous := 0, ""
	for at := 0; ; {
		rest := strings.TrimLeftFunc(sql[at:], unicode.IsSpace)
		if rest == "" {
			return tokens
		}
		text := nextToken(rest)
		t := token{Span{len(sql) - len(rest), len(sql) - len(rest) + len(text)}, strings.ToLower(text), depth}
		switch at = t.End; {
		case strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*"):
			continue
		case text == "(" || text == "[" || text == "{":
			depth++
		case text == ")" || text == "]" || text == "}":
			depth--
			t.depth--
		case previous == "." || previous == "as" && t.word != "not" && t.word != "materialized":
			t.word = ""
		}
		tokens, previous = append(tokens, t), t.word
	}
}

// nextToken takes a comment or a quoted text whole.
func nextToken(sql string) string {
	text := tokenStart().FindString(sql)
	switch {
	case text == "/*":
		for at, open := 2, 1; at < len(sql); at++ {
			if strings.HasPrefix(sql[at:], "/*") {
				at, open = at+1, open+1
			} else if strings.HasPrefix(sql[at:], "*/") {
				if at, open = at+1, open-1; open == 0 {
					return sql[:at+1]
				}
			}
		}
		return sql
	case len(text) > 1 && text[0] == '$':
		_, after, _ := strings.Cut(sql[len(text):], text)
		return sql[:len(sql)-len(after)]
	}
	return text
}

// withPlainSpaces keeps the offsets true: the parser would put one byte in place of each wider space.
func withPlainSpaces(sql string) string {
	var plain strings.Builder
	for _, r := range sql {
		if r >= utf8.RuneSelf && (unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)) {
			plain.WriteString(strings.Repeat(" ", utf8.RuneLen(r)))
		} else {
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// tokenAt returns the index of the token that holds or follows an offset.
func (s *Statement) tokenAt(offset int) int {
	return sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].End > offset })
}

// is reports whether there is a token at an index, and it is one of the words.
func (s *Statement) is(i int, words ...string) bool {
	return i >= 0 && i < len(s.tokens) && slices.Contains(words, s.tokens[i].word)
}

// span reaches from one token through another.
func (s *Statement) span(first, last int) Span {
	if first > last || last >= len(s.tokens) {
		return Span{}
	}
	return Span{s.tokens[first].Start, s.tokens[last].End}
}

// next returns the index of the first token after from, at its depth, that fits, or else of the one that ends that depth.
func (s *Statement) next(from int, fits func(int) bool) int {
	depth, i := s.tokens[from].depth, from+1
	for i < len(s.tokens) && s.tokens[i].depth >= depth && (s.tokens[i].depth > depth || !fits(i)) {
		i++
	}
	return i
}

// closing returns the index of the bracket that closes the one at open.
func (s *Statement) closing(open int) int { return s.next(open, func(int) bool { return true }) }
