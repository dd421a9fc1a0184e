package jinja

import (
	"fmt"
	"strings"
	"unicode/utf16"

	"go.starlark.net/starlark"
)

// JSON is Python's json.dumps with its default spacing and escapes.
func JSON(v starlark.Value, sortKeys bool) (string, error) {
	e := jsonEncoder{sortKeys: sortKeys}
	err := e.encode(v)
	return e.text.String(), err
}

func toJSONFilter(call Call, v starlark.Value) (starlark.Value, error) {
	e := jsonEncoder{sortKeys: true, alsoEscape: "<>&'"}
	var indent starlark.Value
	err := call.Unpack("indent??", &indent)
	if e.multiline = indent != nil; e.multiline && err == nil {
		err = e.indent.Unpack(indent)
	}
	if err == nil {
		err = e.encode(v)
	}
	return starlark.String(e.text.String()), err
}

type jsonEncoder struct {
	walk
	text       strings.Builder
	sortKeys   bool
	alsoEscape string
	multiline  bool
	indent     indentation
}

func (e *jsonEncoder) encode(v starlark.Value) error {
	defer e.leave()
	if err := e.enter(); err != nil {
		return err
	}
	if scalar, ok := jsonScalar(v); ok {
		e.text.WriteString(scalar)
		return nil
	}
	switch v := v.(type) {
	case starlark.String:
		e.writeString(string(v))
		return nil
	case starlark.IterableMapping:
		return e.encodeObject(v.Items())
	case starlark.Indexable:
		return e.writeMembers('[', ']', v.Len(), func(i int) error { return e.encode(v.Index(i)) })
	}
	return undefinedOr(fmt.Errorf("%s cannot be written as JSON", typeName(v)), v)
}

func jsonScalar(v starlark.Value) (string, bool) {
	switch v := v.(type) {
	case starlark.NoneType:
		return "null", true
	case starlark.Bool, starlark.Int:
		return strings.ToLower(v.String()), true
	case decimal:
		return v.String(), true
	case starlark.Float:
		return strings.Replace(strings.Replace(formatFloat(float64(v)), "inf", "Infinity", 1), "nan", "NaN", 1), true
	}
	return "", false
}

func (e *jsonEncoder) encodeObject(entries []starlark.Tuple) error {
	if e.sortKeys {
		if err := sortEntries(entries); err != nil {
			return err
		}
	}
	return e.writeMembers('{', '}', len(entries), func(i int) error {
		key, ok := starlark.AsString(entries[i][0])
		if !ok {
			if key, ok = jsonScalar(entries[i][0]); !ok {
				return fmt.Errorf("%s cannot be a key in JSON", typeName(entries[i][0]))
			}
		}
		e.writeString(key)
		e.text.WriteString(": ")
		return e.encode(entries[i][1])
	})
}

func (e *jsonEncoder) writeMembers(opener, closer byte, count int, member func(int) error) error {
	e.text.WriteByte(opener)
	for i := range count {
		if e.text.Len()+e.depth*len(e.indent) > maxTextBytes {
			return errTextTooLong
		}
		if i > 0 {
			e.text.WriteByte(',')
		}
		if e.multiline {
			e.startLine(e.depth)
		} else if i > 0 {
			e.text.WriteByte(' ')
		}
		if err := member(i); err != nil {
			return err
		}
	}
	if e.multiline && count > 0 {
		e.startLine(e.depth - 1)
	}
	return e.text.WriteByte(closer)
}

func (e *jsonEncoder) startLine(level int) {
	e.text.WriteString("\n" + strings.Repeat(string(e.indent), level))
}

func (e *jsonEncoder) writeString(text string) {
	e.text.WriteByte('"')
	for _, c := range text {
		if short := strings.IndexRune("\"\\\b\f\n\r\t", c); short >= 0 {
			e.text.Write([]byte{'\\', `"\bfnrt`[short]})
		} else if ' ' <= c && c <= '~' && !strings.ContainsRune(e.alsoEscape, c) {
			e.text.WriteRune(c)
		} else {
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&e.text, `\u%04x`, unit)
			}
		}
	}
	e.text.WriteByte('"')
}
