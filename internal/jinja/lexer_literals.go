package jinja

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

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
