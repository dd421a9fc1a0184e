package jinja

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode"

	"go.starlark.net/starlark"
)

// textFilter returns a filter that works on the text of its input.
func textFilter(name string) method[string] {
	switch name {
	case "lower", "upper", "capitalize":
		return stringMethod(name)
	case "trim":
		return stringStrip
	case "string", "safe":
		return mappingText(func(text string) string { return text })
	case "escape", "e", "forceescape":
		return mappingText(html.EscapeString)
	case "title":
		return mappingText(func(text string) string {
			return capitalizeAfter(text, func(c rune) bool { return isSpace(c) || strings.ContainsRune("-({[<", c) })
		})
	case "center":
		return centerFilter
	case "replace":
		return replaceFilter
	case "format":
		return formatFilter
	case "indent":
		return indentFilter
	case "truncate":
		return truncateFilter
	case "wordcount":
		return wordCountFilter
	case "wordwrap":
		return wordWrapFilter
	}
	return nil
}

func mappingText(convert func(string) string) method[string] {
	return func(call Call, text string) (starlark.Value, error) {
		return starlark.String(convert(text)), call.Unpack()
	}
}

func centerFilter(call Call, text string) (starlark.Value, error) {
	if len(call.Args)+len(call.Kwargs) == 0 {
		call.Args = starlark.Tuple{starlark.MakeInt(80)}
	}
	return stringJustify(call, text)
}

func replaceFilter(call Call, text string) (starlark.Value, error) {
	var old, replacement starlark.Value
	limit := -1
	if err := call.Unpack("old", &old, "new", &replacement, "count??", &limit); err != nil {
		return nil, err
	}
	return replace(text, Str(old), Str(replacement), limit)
}

func formatFilter(call Call, format string) (starlark.Value, error) {
	if len(call.Kwargs) == 0 {
		return formatPercent(format, call.Args)
	}
	if len(call.Args) > 0 {
		return nil, errors.New("format takes positional or keyword arguments, not both")
	}
	named, err := newDict(call)
	if err != nil {
		return nil, err
	}
	return formatPercent(format, named)
}

// indentation is an argument that is either the text to indent with or a number of spaces.
type indentation string

func (i *indentation) Unpack(v starlark.Value) error {
	if text, ok := v.(starlark.String); ok {
		*i = indentation(text)
		return nil
	}
	width, ok := asIndex(v)
	if !ok || width > maxTextBytes {
		return fmt.Errorf("cannot indent by %s", Repr(v))
	}
	*i = indentation(strings.Repeat(" ", max(0, width)))
	return nil
}

func indentFilter(call Call, text string) (starlark.Value, error) {
	indent := indentation("    ")
	var first, blank Flag
	if err := call.Unpack("width?", &indent, "first?", &first, "blank?", &blank); err != nil {
		return nil, err
	}
	lines := splitLines(text+"\n", false)
	if !fitsText(len(indent), len(lines)) {
		return nil, errTextTooLong
	}
	for i, line := range lines {
		if i == 0 && first || i > 0 && (blank || line != "") {
			lines[i] = string(indent) + line
		}
	}
	return starlark.String(strings.Join(lines, "\n")), nil
}

func truncateFilter(call Call, text string) (starlark.Value, error) {
	length, end, leeway := 255, "...", 5
	var splitWords Flag
	if err := call.Unpack("length?", &length, "killwords?", &splitWords, "end?", &end, "leeway??", &leeway); err != nil {
		return nil, err
	}
	runes, endLength := []rune(text), len([]rune(end))
	if length < endLength || leeway < 0 {
		return nil, errors.New("truncate's length must leave room for its end, and its leeway cannot be negative")
	}
	if len(runes)-length <= leeway {
		return starlark.String(text), nil
	}
	kept := string(runes[:length-endLength])
	if space := strings.LastIndexByte(kept, ' '); space >= 0 && !splitWords {
		kept = kept[:space]
	}
	return starlark.String(kept + end), nil
}

func wordCountFilter(call Call, text string) (starlark.Value, error) {
	words := strings.FieldsFunc(text, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsNumber(c) })
	return starlark.MakeInt(len(words)), call.Unpack()
}

func urlEncodeFilter(call Call, v starlark.Value) (starlark.Value, error) {
	if err := call.Unpack(); err != nil {
		return nil, err
	}
	if _, iterable := v.(starlark.Iterable); !iterable {
		return starlark.String(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(Str(v)))), nil
	}
	if mapping, ok := v.(starlark.IterableMapping); ok {
		v = entryTuples(mapping)
	}
	items, err := Items(v)
	if err != nil {
		return nil, err
	}
	size := 0
	for i, item := range items {
		pair, err := Items(item)
		if err != nil || len(pair) != 2 {
			return nil, fmt.Errorf("urlencode takes pairs, not %s", Repr(item))
		}
		field := url.QueryEscape(Str(pair[0])) + "=" + url.QueryEscape(Str(pair[1]))
		if size += len(field); size > maxTextBytes {
			return nil, errTextTooLong
		}
		items[i] = starlark.String(field)
	}
	return join("&", items)
}

// prettyPrintFilter sorts the keys of dicts as Python's pprint does, but never breaks a line.
func prettyPrintFilter(call Call, v starlark.Value) (starlark.Value, error) {
	p := printer{sortKeys: true}
	p.print(v)
	return starlark.String(p.text.String()), errors.Join(call.Unpack(), p.err)
}
