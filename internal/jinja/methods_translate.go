package jinja

import (
	"errors"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// stringMakeTrans makes the table for translate, from code points to what takes their place.
func stringMakeTrans(call Call, _ string) (starlark.Value, error) {
	var from starlark.Value
	var to, dropped string
	if err := call.Unpack("x", &from, "y?", &to, "z?", &dropped); err != nil {
		return nil, err
	}
	var pairs []starlark.Tuple
	if dict, ok := from.(*starlark.Dict); ok && len(call.Args) == 1 {
		pairs = dict.Items()
	} else if text, ok := from.(starlark.String); ok && len(call.Args) > 1 && utf8.RuneCountInString(string(text)) == utf8.RuneCountInString(to) {
		replacements := []rune(to)
		for i, character := range characters(string(text)) {
			pairs = append(pairs, starlark.Tuple{character, starlark.MakeInt(int(replacements[i]))})
		}
	} else {
		return nil, errors.New("maketrans takes a dict, or two strings of equal length")
	}
	for _, character := range characters(dropped) {
		pairs = append(pairs, starlark.Tuple{character, starlark.None})
	}
	table := starlark.NewDict(len(pairs))
	for _, pair := range pairs {
		if text, ok := pair[0].(starlark.String); ok && utf8.RuneCountInString(string(text)) == 1 {
			pair[0] = starlark.MakeInt(int([]rune(string(text))[0]))
		}
		if !is[starlark.Int](pair[0]) {
			return nil, errors.New("maketrans takes single characters as keys")
		}
		_ = table.SetKey(pair[0], pair[1]) // the dict is new and the key hashable
	}
	return table, nil
}

func stringTranslate(call Call, text string) (starlark.Value, error) {
	var table *starlark.Dict
	if err := call.Unpack("table", &table); err != nil {
		return nil, err
	}
	var translated strings.Builder
	for _, character := range text {
		replacement, found, _ := table.Get(starlark.MakeInt(int(character))) // a number is hashable
		switch replacement := replacement.(type) {
		case starlark.String:
			translated.WriteString(string(replacement))
		case starlark.Int:
			code, _ := asIndex(replacement)
			translated.WriteRune(rune(code))
		default:
			if !found {
				translated.WriteRune(character)
			}
		}
		if translated.Len() > maxTextBytes {
			return nil, errTextTooLong
		}
	}
	return starlark.String(translated.String()), nil
}
