package jinja

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
)

// Representer is a host value whose repr differs from its String.
type Representer interface{ Repr() string }

// Str is Python's str: the text that {{ v }} prints. A value beyond the limits is cut short.
func Str(v starlark.Value) string {
	text, _ := toText(v)
	return text
}

// Repr is Python's repr. A value beyond the limits is cut short.
func Repr(v starlark.Value) string {
	text, _ := toRepr(v)
	return text
}

func toText(v starlark.Value) (string, error) {
	switch v := v.(type) {
	case starlark.String:
		return string(v), nil
	case starlark.Int, Representer:
		return v.String(), nil
	}
	return toRepr(v)
}

func toRepr(v starlark.Value) (string, error) {
	var p printer
	p.print(v)
	return p.text.String(), p.err
}

type printer struct {
	walk
	text strings.Builder
	open []starlark.Value // the lists and dicts being printed, to notice one inside itself
	err  error

	sortKeys bool
}

func (p *printer) print(v starlark.Value) {
	if p.err == nil && p.text.Len() > maxTextBytes {
		p.err = errTextTooLong
	}
	if p.err == nil {
		p.err = p.enter()
	}
	if p.err != nil {
		return
	}
	defer p.leave()
	switch v := v.(type) {
	case starlark.String:
		p.text.WriteString(quote(string(v)))
	case starlark.Float:
		p.text.WriteString(formatFloat(float64(v)))
	case starlark.Tuple:
		if len(v) == 1 {
			p.printItems("(", v, ",)")
		} else {
			p.printItems("(", v, ")")
		}
	case *starlark.List:
		p.printOnce(v, "[...]", func() { p.printItems("[", pick(0, v.Len(), 1, v.Index), "]") })
	case *starlark.Dict:
		p.printOnce(v, "{...}", func() { p.printEntries(v.Items()) })
	case *starlark.Set:
		if v.Len() == 0 {
			p.text.WriteString("set()")
		} else {
			p.printItems("{", slices.Collect(v.Elements()), "}")
		}
	case *view:
		p.printItems(v.kind+"([", v.items, "])")
	case *namespace:
		p.printItems("<Namespace ", starlark.Tuple{v.attributes}, ">")
	case *group:
		p.print(v.Tuple)
	case Representer:
		p.text.WriteString(v.Repr())
	default:
		p.text.WriteString(v.String())
	}
}

func (p *printer) printOnce(container starlark.Value, ellipsis string, printContent func()) {
	if slices.Contains(p.open, container) {
		p.text.WriteString(ellipsis)
		return
	}
	p.open = append(p.open, container)
	printContent()
	p.open = p.open[:len(p.open)-1]
}

func (p *printer) printItems(opener string, items []starlark.Value, closer string) {
	p.text.WriteString(opener)
	for i := 0; i < len(items) && p.err == nil; i++ {
		if i > 0 {
			p.text.WriteString(", ")
		}
		p.print(items[i])
	}
	p.text.WriteString(closer)
}

func (p *printer) printEntries(entries []starlark.Tuple) {
	if p.sortKeys {
		p.err = sortEntries(entries)
	}
	p.text.WriteString("{")
	for i := 0; i < len(entries) && p.err == nil; i++ {
		if i > 0 {
			p.text.WriteString(", ")
		}
		p.print(entries[i][0])
		p.text.WriteString(": ")
		p.print(entries[i][1])
	}
	p.text.WriteString("}")
}

func quote(text string) string {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	var quoted strings.Builder
	quoted.Grow(len(text) + 2)
	quoted.WriteRune(mark)
	for _, c := range text {
		switch {
		case c == mark || c == '\\':
			quoted.WriteByte('\\')
			quoted.WriteRune(c)
		case unicode.IsPrint(c):
			quoted.WriteRune(c)
		default:
			quoted.WriteString(escapeRune(c))
		}
	}
	quoted.WriteRune(mark)
	return quoted.String()
}

func escapeRune(c rune) string {
	switch {
	case c == '\n':
		return `\n`
	case c == '\r':
		return `\r`
	case c == '\t':
		return `\t`
	case c <= 0xff:
		return fmt.Sprintf(`\x%02x`, c)
	case c <= 0xffff:
		return fmt.Sprintf(`\u%04x`, c)
	}
	return fmt.Sprintf(`\U%08x`, c)
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func typeName(v starlark.Value) string {
	if _, ok := v.(starlark.String); ok {
		return "str"
	}
	return v.Type()
}
