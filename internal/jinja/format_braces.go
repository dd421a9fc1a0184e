package jinja

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// braceFormat is the state of one str.format.
type braceFormat struct {
	call      Call
	nextIndex int
}

func stringFormat(call Call, format string) (starlark.Value, error) {
	text, err := (&braceFormat{call: call}).expand(format, 0)
	return starlark.String(text), err
}

func stringFormatMap(call Call, format string) (starlark.Value, error) {
	var mapping starlark.IterableMapping
	if err := call.Unpack("mapping", &mapping); err != nil {
		return nil, err
	}
	call.Args, call.Kwargs = nil, mapping.Items()
	return stringFormat(call, format)
}

// expand fills in the fields of a format, or at depth 1 those of a field's spec.
func (f *braceFormat) expand(format string, depth int) (string, error) {
	var result strings.Builder
	for {
		brace := strings.IndexAny(format, "{}")
		if brace < 0 {
			return result.String() + format, nil
		}
		result.WriteString(format[:brace])
		if format = format[brace:]; len(format) > 1 && format[1] == format[0] {
			result.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		if end < 0 || depth > 1 {
			return "", errors.New("the braces of the format do not match; write {{ or }} for a brace")
		}
		text, err := f.field(format[1:end], depth)
		if err != nil {
			return "", err
		}
		if result.WriteString(text); result.Len() > maxTextBytes {
			return "", errTextTooLong
		}
		format = format[end+1:]
	}
}

func closingBrace(field string) int {
	for i, open := 0, 0; i < len(field) && field[0] == '{'; i++ {
		switch field[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

// field formats name[!conversion][:spec].
func (f *braceFormat) field(field string, depth int) (string, error) {
	name, specText, _ := strings.Cut(field, ":")
	name, conversion, _ := strings.Cut(name, "!")
	value, err := f.lookup(name)
	if err == nil && conversion != "" {
		value, err = convertField(conversion[0], value)
	}
	if err == nil {
		specText, err = f.expand(specText, depth+1)
	}
	if err != nil {
		return "", err
	}
	if specText == "" {
		return toText(value)
	}
	if host, ok := value.(Formatter); ok {
		return host.FormatSpec(specText), nil
	}
	spec, err := parseFormatSpec(specText)
	if err != nil {
		return "", err
	}
	return spec.format(value)
}

// lookup follows a name such as 0, row.name or rows[1].
func (f *braceFormat) lookup(name string) (starlark.Value, error) {
	path := strings.Split(strings.ReplaceAll(strings.ReplaceAll(name, "]", ""), "[", "."), ".")
	value := f.argument(path[0])
	if value == nil {
		return nil, fmt.Errorf("the format has no argument for {%s}", name)
	}
	return rendererOf(f.call.Thread).follow(value, path[1:])
}

func (f *braceFormat) argument(name string) starlark.Value {
	index, err := strconv.Atoi(name)
	if name == "" {
		index, err = f.nextIndex, nil
		f.nextIndex++
	}
	if err == nil && 0 <= index && index < len(f.call.Args) {
		return f.call.Args[index]
	}
	for _, pair := range f.call.Kwargs {
		if pair[0] == starlark.String(name) {
			return pair[1]
		}
	}
	return nil
}

// convertField applies str, repr or ascii.
func convertField(conversion byte, v starlark.Value) (starlark.Value, error) {
	switch conversion {
	case 's':
		text, err := toText(v)
		return starlark.String(text), err
	case 'r', 'a':
		text, err := toRepr(v)
		var escaped strings.Builder
		for _, c := range text {
			if conversion == 'a' && c >= utf8.RuneSelf {
				escaped.WriteString(escapeRune(c))
			} else {
				escaped.WriteRune(c)
			}
		}
		return starlark.String(escaped.String()), err
	}
	return nil, fmt.Errorf("!%c is not a valid conversion", conversion)
}
