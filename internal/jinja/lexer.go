package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenText
	tokenOutputOpen
	tokenOutputClose
	tokenTagOpen
	tokenTagClose
	tokenName
	tokenString
	tokenInteger
	tokenFloat
	tokenOperator
)

type token struct {
	kind       tokenKind
	text       string // for a string, its value
	start, end int
}

func (t token) String() string {
	switch t.kind {
	case tokenEnd:
		return "the end of the template"
	case tokenString:
		return "the string " + quote(t.text)
	}
	return "'" + t.text + "'"
}

// lexer yields tokens on demand. A copy of it can look ahead.
type lexer struct {
	source   *source
	offset   int
	closer   string // "}}" or "%}" inside a tag, empty in text
	brackets int    // while any is open, "}}" is two braces
	trimNext bool   // the last tag ended with "-"
}

func (l *lexer) rest() string { return l.source.text[l.offset:] }
func (l *lexer) here() site   { return site{l.source, l.offset} }

func (l *lexer) take(kind tokenKind, length int) token {
	start := l.offset
	l.offset += length
	return token{kind, l.source.text[start:l.offset], start, l.offset}
}

func (l *lexer) skipSpace() { l.offset = len(l.source.text) - len(trimLeftSpace(l.rest())) }

func (l *lexer) next() token {
	if l.closer != "" {
		return l.nextInTag()
	}
	for {
		if l.trimNext {
			l.trimNext = false
			l.skipSpace()
		}
		rest := l.rest()
		var text token
		switch opener := indexOpener(rest); {
		case rest == "":
			return l.take(tokenEnd, 0)
		case opener > 0:
			text = l.textBeforeTag(opener)
		case rest[1] == '#':
			l.skipComment()
		case rest[1] == '{':
			l.closer = "}}"
			return l.take(tokenOutputOpen, openerLength(rest))
		case bareTagLength(rest, "raw") > 0:
			text = l.rawText()
		default:
			l.closer = "%}"
			return l.take(tokenTagOpen, openerLength(rest))
		}
		if text.text != "" {
			return text
		}
	}
}

// indexOpener finds the first "{{", "{%" or "{#", or else the end of text.
func indexOpener(text string) int {
	for i := 0; ; i++ {
		brace := strings.IndexByte(text[i:], '{')
		if i += brace; brace < 0 || i+1 == len(text) {
			return len(text)
		}
		if c := text[i+1]; c == '{' || c == '%' || c == '#' {
			return i
		}
	}
}

func openerLength(tag string) int {
	if len(tag) > 2 && (tag[2] == '-' || tag[2] == '+') {
		return 3
	}
	return 2
}

// bareTagLength measures a tag that holds just the given word at the start of text. It is zero if there is none.
func bareTagLength(text, word string) int {
	rest, ok := strings.CutPrefix(trimLeftSpace(text[openerLength(text):]), word)
	if !ok {
		return 0
	}
	rest = trimLeftSpace(rest)
	for _, closer := range [...]string{"%}", "-%}", "+%}"} {
		if strings.HasPrefix(rest, closer) {
			return len(text) - len(rest) + len(closer)
		}
	}
	return 0
}

func (l *lexer) textBeforeTag(length int) token {
	text := l.take(tokenText, length)
	if tag := l.rest(); len(tag) > 2 && tag[2] == '-' {
		text.text = strings.TrimRightFunc(text.text, isSpace)
	}
	return text
}

func (l *lexer) skipTag(length int) {
	l.offset += length
	l.trimNext = l.source.text[l.offset-3] == '-'
}

func (l *lexer) skipComment() {
	opener := openerLength(l.rest())
	length := strings.Index(l.rest()[opener:], "#}")
	if length < 0 {
		l.here().reject("this comment is never closed with '#}'")
	}
	l.skipTag(opener + length + len("#}"))
	l.trimNext = l.trimNext && length > 0
}

func (l *lexer) rawText() token {
	start := l.here()
	if l.skipTag(bareTagLength(l.rest(), "raw")); l.trimNext {
		l.skipSpace()
	}
	rest := l.rest()
	for i := 0; ; i += len("{%") {
		tag := strings.Index(rest[i:], "{%")
		if tag < 0 {
			start.reject("this 'raw' is never closed with 'endraw'")
		}
		i += tag
		if length := bareTagLength(rest[i:], "endraw"); length > 0 {
			text := l.textBeforeTag(i)
			l.skipTag(length)
			return text
		}
	}
}

// skipToTag moves past text, comments and raw sections to the next "{%", and returns the word in it.
func (l *lexer) skipToTag() (word string, found bool) {
	l.closer, l.trimNext = "", false
	for {
		l.offset += indexOpener(l.rest())
		switch rest := l.rest(); {
		case rest == "":
			return "", false
		case rest[1] == '#':
			l.skipComment()
		case rest[1] == '{':
			l.offset++
		case bareTagLength(rest, "raw") > 0:
			l.rawText()
		default:
			rest = trimLeftSpace(rest[openerLength(rest):])
			return rest[:nameLength(rest)], true
		}
	}
}

func (l *lexer) nextInTag() token {
	l.skipSpace()
	rest := l.rest()
	if rest == "" {
		return l.take(tokenEnd, 0)
	}
	if l.brackets == 0 {
		if closer, ok := l.closeTag(rest); ok {
			return closer
		}
	}
	switch c := rest[0]; {
	case c == '\'' || c == '"':
		return l.stringLiteral()
	case isDigit(c):
		return l.number()
	}
	if length := nameLength(rest); length > 0 {
		return l.take(tokenName, length)
	}
	return l.operator(rest)
}

func (l *lexer) closeTag(rest string) (token, bool) {
	kind, modifier := tokenTagClose, 0
	if l.closer == "}}" {
		kind = tokenOutputClose
	}
	if rest[0] == '-' || rest[0] == '+' && kind == tokenTagClose {
		modifier = 1
	}
	if !strings.HasPrefix(rest[modifier:], l.closer) {
		return token{}, false
	}
	l.closer, l.trimNext = "", rest[0] == '-'
	return l.take(kind, modifier+2), true
}

func (l *lexer) operator(rest string) token {
	switch rest[:min(2, len(rest))] {
	case "//", "**", "==", "!=", "<=", ">=":
		return l.take(tokenOperator, 2)
	}
	switch c, _ := utf8.DecodeRuneInString(rest); c {
	case '(', '[', '{':
		l.brackets++
	case ')', ']', '}':
		l.brackets = max(0, l.brackets-1)
	case '+', '-', '*', '/', '%', '~', '<', '>', '=', '.', ':', '|', ',':
	case '‘', '’', '“', '”':
		l.here().reject("%c is a typographic quote; use ' or \"", c)
	default:
		l.here().reject("unexpected character %q", c)
	}
	return l.take(tokenOperator, 1)
}

func nameLength(text string) int {
	for i, c := range text {
		if c != '_' && !unicode.IsLetter(c) && (i == 0 || !unicode.IsDigit(c) && !unicode.IsMark(c)) {
			return i
		}
	}
	return len(text)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isSpace is Python's idea of whitespace, which takes in the four ASCII separators.
func isSpace(c rune) bool { return unicode.IsSpace(c) || 0x1c <= c && c <= 0x1f }

func trimLeftSpace(text string) string { return strings.TrimLeftFunc(text, isSpace) }
