package jinja

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// Formatter is a host value with its own format specs, as a date has in '{:%Y}'.format(day).
type Formatter interface {
	FormatSpec(spec string) string
}

// formatSpec says how to lay out one value. Both % and str.format are read into it.
type formatSpec struct {
	fill      string
	align     byte // one of < > ^ =, or zero for the type's default
	sign      byte // + or space: what a number that is not negative gets
	alternate bool
	width     int
	grouping  byte
	precision int // negative if absent
	verb      byte
}

// scanner reads a format from left to right.
type scanner struct{ rest string }

// oneOf consumes the next byte if it is among choices, and otherwise returns zero.
func (s *scanner) oneOf(choices string) byte {
	if s.rest == "" || strings.IndexByte(choices, s.rest[0]) < 0 {
		return 0
	}
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

// number consumes digits. The result stops growing just past the size limit.
func (s *scanner) number() (n int) {
	for s.rest != "" && isDigit(s.rest[0]) {
		n, s.rest = min(n*10+int(s.rest[0]-'0'), maxTextBytes+1), s.rest[1:]
	}
	return n
}

// parseFormatSpec reads [[fill]align][sign][#][0][width][grouping][.precision][verb].
func parseFormatSpec(text string) (formatSpec, error) {
	spec, s := formatSpec{precision: -1}, scanner{text}
	if _, size := utf8.DecodeRuneInString(text); size < len(text) && strings.IndexByte("<>^=", text[size]) >= 0 {
		spec.fill, s.rest = text[:size], text[size:]
	}
	spec.align, spec.sign, spec.alternate = s.oneOf("<>^="), s.oneOf("+- "), s.oneOf("#") != 0
	if s.oneOf("0") != 0 {
		spec.fill = cmp.Or(spec.fill, "0")
	}
	spec.width, spec.grouping = s.number(), s.oneOf(",_")
	if s.oneOf(".") != 0 {
		spec.precision = s.number()
	}
	if spec.verb = s.oneOf("sbcdoxXneEfFgG%"); s.rest != "" {
		return spec, fmt.Errorf("%s is not a valid format spec", quote(text))
	}
	return spec, nil
}

func (spec formatSpec) format(v starlark.Value) (string, error) {
	if spec.width > maxTextBytes || spec.precision > maxTextBytes {
		return "", errTextTooLong
	}
	if text, ok := v.(starlark.String); ok && (spec.verb == 0 || spec.verb == 's') {
		if spec.precision >= 0 && spec.precision < utf8.RuneCountInString(string(text)) {
			text = starlark.String([]rune(string(text))[:spec.precision])
		}
		spec.align = cmp.Or(spec.align, '<')
		return spec.pad("", string(text)), nil
	}
	if spec.align == 0 && spec.fill == "0" {
		spec.align = '='
	}
	number := asNumber(v)
	if integer, ok := number.(starlark.Int); ok && strings.IndexByte("\x00bcdoxXn", spec.verb) >= 0 {
		return spec.formatInteger(integer.BigInt()), nil
	}
	if f, ok := starlark.AsFloat(number); ok && strings.IndexByte("\x00eEfFgGn%", spec.verb) >= 0 {
		return spec.formatReal(f), nil
	}
	return "", fmt.Errorf("cannot format %s with the code '%c'", typeName(v), cmp.Or(spec.verb, 's'))
}

func (spec formatSpec) formatInteger(n *big.Int) string {
	base, groupSize, prefix := 10, 3, ""
	switch spec.verb {
	case 'c':
		return spec.pad("", string(rune(n.Int64())))
	case 'b':
		base = 2
	case 'o':
		base = 8
	case 'x', 'X':
		base = 16
	}
	if base != 10 {
		if groupSize = 4; spec.alternate {
			prefix = "0" + string(spec.verb)
		}
	}
	digits := new(big.Int).Abs(n).Text(base)
	digits = strings.Repeat("0", max(0, spec.precision-len(digits))) + digits
	if spec.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	return spec.layOutNumber(spec.signOf(n.Sign() < 0)+prefix, digits, "", groupSize)
}

func (spec formatSpec) formatReal(f float64) string {
	size, suffix, precision := math.Abs(f), "", spec.precision
	if precision < 0 {
		precision = 6
	}
	if spec.verb == '%' {
		size, suffix = size*100, "%"
	}
	var text string
	switch verb := byte(unicode.ToLower(rune(spec.verb))); {
	case math.IsInf(size, 0) || math.IsNaN(size) || verb == 0 && spec.precision < 0:
		text = formatFloat(size)
	case verb == 'e':
		text = strconv.FormatFloat(size, 'e', precision, 64)
	case verb == 'f' || verb == '%':
		text = strconv.FormatFloat(size, 'f', precision, 64)
	default:
		text = spec.formatSignificant(size, max(precision, 1))
	}
	if 'A' <= spec.verb && spec.verb <= 'Z' {
		text = strings.ToUpper(text)
	}
	whole := skipDigits(text, 0)
	return spec.layOutNumber(spec.signOf(math.Signbit(f) && !math.IsNaN(f)), text[:whole], text[whole:]+suffix, 3)
}

// formatSignificant is the code 'g', and also no code at all, which keeps a digit after the point.
func (spec formatSpec) formatSignificant(f float64, digits int) string {
	text, exponentText, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	exponent, _ := strconv.Atoi(exponentText)
	suffix := "e" + exponentText
	if -4 <= exponent && (exponent < digits-1 || exponent == digits-1 && spec.verb != 0) {
		text, suffix = strconv.FormatFloat(f, 'f', digits-1-exponent, 64), ""
	}
	if strings.Contains(text, ".") && !spec.alternate {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if spec.verb == 0 && suffix == "" && !strings.Contains(text, ".") {
		suffix = ".0"
	}
	return text + suffix
}

func (spec formatSpec) signOf(negative bool) string {
	switch {
	case negative:
		return "-"
	case spec.sign == '+' || spec.sign == ' ':
		return string(spec.sign)
	}
	return ""
}

func (spec formatSpec) layOutNumber(prefix, whole, tail string, groupSize int) string {
	if spec.grouping == 0 || whole == "" {
		return spec.pad(prefix, whole+tail)
	}
	if spec.fill == "0" && spec.align == '=' { // leading zeros are grouped too
		room := spec.width - len(prefix) - len(tail)
		whole = strings.Repeat("0", max(0, room-(room-1)/(groupSize+1)-len(whole))) + whole
	}
	var grouped strings.Builder
	for i := range len(whole) {
		if i > 0 && (len(whole)-i)%groupSize == 0 {
			grouped.WriteByte(spec.grouping)
		}
		grouped.WriteByte(whole[i])
	}
	return spec.pad(prefix, grouped.String()+tail)
}

func (spec formatSpec) pad(prefix, text string) string {
	missing := max(0, max(0, spec.width)-len(prefix)-utf8.RuneCountInString(text))
	filler := func(count int) string { return strings.Repeat(cmp.Or(spec.fill, " "), count) }
	switch spec.align {
	case '<':
		return prefix + text + filler(missing)
	case '^':
		return filler(missing/2) + prefix + text + filler(missing-missing/2)
	case '=':
		return prefix + filler(missing) + text
	}
	return filler(missing) + prefix + text
}
