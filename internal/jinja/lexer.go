package jinja

import (
	"strconv"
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

func (l *lexer) number() token {
	rest := l.rest()
	if len(rest) > 2 && rest[0] == '0' && strings.IndexByte("xXoObB", rest[1]) >= 0 {
		return l.take(tokenInteger, 1+nameLength(rest[1:]))
	}
	kind, end := tokenInteger, skipDigits(rest, 0)
	if l.source.text[l.offset-1] == '.' { // in rows.0.1 each number is an index
		return l.take(kind, end)
	}
	if strings.HasPrefix(rest[end:], ".") && skipDigits(rest, end+1) > end+1 {
		kind, end = tokenFloat, skipDigits(rest, end+1)
	}
	if end+1 < len(rest) && (rest[end] == 'e' || rest[end] == 'E') {
		exponent := end + 1
		if rest[exponent] == '+' || rest[exponent] == '-' {
			exponent++
		}
		if after := skipDigits(rest, exponent); after > exponent {
			kind, end = tokenFloat, after
		}
	}
	return l.take(kind, end)
}

// skipDigits passes digits and the single underscores between them.
func skipDigits(text string, start int) int {
	i := start
	for i < len(text) && (isDigit(text[i]) || text[i] == '_' && i > start && i+1 < len(text) && isDigit(text[i+1])) {
		i++
	}
	return i
}

func (l *lexer) stringLiteral() token {
	start, rest := l.here(), l.rest()
	for i := 1; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case rest[0]:
			literal := l.take(tokenString, i+1)
			literal.text = unescape(start, rest[1:i])
			return literal
		}
	}
	start.reject("this string is never closed")
	return token{}
}

// unescape reads Python's escapes. An unknown one keeps its backslash, which regular expressions rely on.
func unescape(at site, literal string) string {
	if !strings.Contains(literal, `\`) {
		return literal
	}
	var value []byte
	for {
		before, escape, found := strings.Cut(literal, `\`)
		if value = append(value, before...); !found {
			return string(value)
		}
		switch c := escape[0]; c {
		case '\n':
			literal = escape[1:]
		case '\'', '"':
			value, literal = append(value, c), escape[1:]
		case '0', '1', '2', '3', '4', '5', '6', '7':
			digits := min(3, len(escape)-len(strings.TrimLeft(escape, "01234567")))
			code, _ := strconv.ParseInt(escape[:digits], 8, 32)
			value, literal = utf8.AppendRune(value, rune(code)), escape[digits:]
		case '\\', 'a', 'b', 'f', 'n', 'r', 't', 'v', 'x', 'u', 'U':
			code, _, tail, err := strconv.UnquoteChar(literal[len(before):], 0)
			if err != nil {
				at.reject(`this string has a malformed \%c escape`, c)
			}
			value, literal = utf8.AppendRune(value, code), tail
		default:
			value, literal = append(value, '\\'), escape
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isSpace is Python's idea of whitespace, which takes in the four ASCII separators.
func isSpace(c rune) bool { return unicode.IsSpace(c) || 0x1c <= c && c <= 0x1f }

func trimLeftSpace(text string) string { return strings.TrimLeftFunc(text, isSpace) }
