package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

func stringMethod(name string) method[string] {
	if convert := caseConversion(name); convert != nil {
		return mappingText(convert)
	}
	if holds := textPredicate(name); holds != nil {
		return func(call Call, text string) (starlark.Value, error) {
			return starlark.Bool(holds(text)), call.Unpack()
		}
	}
	switch name {
	case "strip", "lstrip", "rstrip":
		return stringStrip
	case "split", "rsplit":
		return stringSplit
	case "splitlines":
		return stringSplitLines
	case "partition", "rpartition":
		return stringPartition
	case "join":
		return stringJoin
	case "replace":
		return stringReplace
	case "startswith", "endswith":
		return stringHasAffix
	case "removeprefix", "removesuffix":
		return stringRemoveAffix
	case "find", "rfind", "index", "rindex", "count":
		return stringSearch
	case "ljust", "rjust", "center":
		return stringJustify
	case "zfill":
		return stringZeroFill
	case "expandtabs":
		return stringExpandTabs
	case "maketrans":
		return stringMakeTrans
	case "translate":
		return stringTranslate
	case "format":
		return stringFormat
	case "format_map":
		return stringFormatMap
	}
	return nil
}

func stringStrip(call Call, text string) (starlark.Value, error) {
	var chars starlark.Value = starlark.None
	if err := call.Unpack("chars?", &chars); err != nil {
		return nil, err
	}
	unwanted := isSpace
	if set, ok := chars.(starlark.String); ok {
		unwanted = func(c rune) bool { return strings.ContainsRune(string(set), c) }
	} else if chars != starlark.None {
		return nil, fmt.Errorf("%s takes a string, not %s", call.Name, typeName(chars))
	}
	if call.Name != "rstrip" {
		text = strings.TrimLeftFunc(text, unwanted)
	}
	if call.Name != "lstrip" {
		text = strings.TrimRightFunc(text, unwanted)
	}
	return starlark.String(text), nil
}

func stringSplit(call Call, text string) (starlark.Value, error) {
	var separator starlark.Value
	limit := -1
	if err := call.Unpack("sep??", &separator, "maxsplit?", &limit); err != nil {
		return nil, err
	}
	if limit < 0 || limit > maxItems {
		limit = maxItems
	}
	cutAt, ok := separator.(starlark.String)
	if separator != nil && (!ok || cutAt == "") {
		return nil, errors.New("the separator must be a string that is not empty")
	}
	if call.Name == "split" {
		return starlark.NewList(stringValues(split(text, string(cutAt), limit))), nil
	}
	parts := split(reverseText(text), reverseText(string(cutAt)), limit)
	return starlark.NewList(pick(len(parts)-1, -1, -1, func(i int) starlark.Value {
		return starlark.String(reverseText(parts[i]))
	})), nil
}

// split cuts at most limit times. No separator means runs of whitespace.
func split(text, separator string, limit int) (parts []string) {
	if separator != "" {
		return strings.SplitN(text, separator, min(limit, strings.Count(text, separator))+1)
	}
	for text = trimLeftSpace(text); text != ""; text = trimLeftSpace(text) {
		end := strings.IndexFunc(text, isSpace)
		if end < 0 || len(parts) == limit {
			end = len(text)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}

func reverseText(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func stringSplitLines(call Call, text string) (starlark.Value, error) {
	var keepEnds Flag
	err := call.Unpack("keepends?", &keepEnds)
	return starlark.NewList(stringValues(splitLines(text, keepEnds))), err
}

func splitLines(text string, keepEnds Flag) (lines []string) {
	for text != "" {
		end := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, text = append(lines, text[:end]), text[next:]
	}
	return lines
}

func stringPartition(call Call, text string) (starlark.Value, error) {
	var separator string
	if err := call.Unpack("sep", &separator); err != nil {
		return nil, err
	}
	if separator == "" {
		return nil, errors.New("the separator cannot be empty")
	}
	at, parts := strings.Index(text, separator), []string{text, "", ""}
	if call.Name == "rpartition" {
		at, parts = strings.LastIndex(text, separator), []string{"", "", text}
	}
	if at >= 0 {
		parts = []string{text[:at], separator, text[at+len(separator):]}
	}
	return starlark.Tuple(stringValues(parts)), nil
}

func stringJoin(call Call, separator string) (starlark.Value, error) {
	var items Iterable
	if err := call.Unpack("iterable", &items); err != nil {
		return nil, err
	}
	for i, item := range items {
		if _, ok := item.(starlark.String); !ok {
			return nil, fmt.Errorf("join takes strings, but item %d is %s", i, typeName(item))
		}
	}
	return join(separator, items)
}

func stringReplace(call Call, text string) (starlark.Value, error) {
	var old, replacement string
	limit := -1
	if err := call.Unpack("old", &old, "new", &replacement, "count?", &limit); err != nil {
		return nil, err
	}
	return replace(text, old, replacement, limit)
}

func replace(text, old, replacement string, limit int) (starlark.Value, error) {
	if count := strings.Count(text, old); limit < 0 || limit > count {
		limit = count
	}
	if !fitsText(len(replacement)-len(old), limit) {
		return nil, errTextTooLong
	}
	return starlark.String(strings.Replace(text, old, replacement, limit)), nil
}

// searchWindow unpacks (needle, start, end), and returns that part of text with the code points before it.
func searchWindow(call Call, text string, needle any) (window string, skipped int, err error) {
	var start, end starlark.Value = starlark.None, starlark.None
	if err := call.Unpack("sub", needle, "start?", &start, "end?", &end); err != nil || start == starlark.None && end == starlark.None {
		return text, 0, err
	}
	runes := []rune(text)
	from, to, err := sliceBounds(start, end, 1, len(runes))
	return string(runes[from:to]), from, err
}

func stringHasAffix(call Call, text string) (starlark.Value, error) {
	var wanted starlark.Value
	window, _, err := searchWindow(call, text, &wanted)
	if err != nil {
		return nil, err
	}
	candidates, ok := wanted.(starlark.Tuple)
	if !ok {
		candidates = starlark.Tuple{wanted}
	}
	has := strings.HasPrefix
	if call.Name == "endswith" {
		has = strings.HasSuffix
	}
	for _, candidate := range candidates {
		affix, ok := candidate.(starlark.String)
		if !ok {
			return nil, fmt.Errorf("%s takes a string or a tuple of strings, not %s", call.Name, typeName(candidate))
		}
		if has(window, string(affix)) {
			return starlark.True, nil
		}
	}
	return starlark.False, nil
}

func stringRemoveAffix(call Call, text string) (starlark.Value, error) {
	var affix string
	err := call.Unpack("affix", &affix)
	if call.Name == "removeprefix" {
		return starlark.String(strings.TrimPrefix(text, affix)), err
	}
	return starlark.String(strings.TrimSuffix(text, affix)), err
}

func stringSearch(call Call, text string) (starlark.Value, error) {
	var needle string
	window, skipped, err := searchWindow(call, text, &needle)
	if err != nil || call.Name == "count" {
		return starlark.MakeInt(strings.Count(window, needle)), err
	}
	find := strings.Index
	if call.Name[0] == 'r' {
		find = strings.LastIndex
	}
	if at := find(window, needle); at >= 0 {
		return starlark.MakeInt(skipped + utf8.RuneCountInString(window[:at])), nil
	}
	if strings.HasSuffix(call.Name, "index") {
		return nil, fmt.Errorf("%s is not in the string", quote(needle))
	}
	return starlark.MakeInt(-1), nil
}

func stringJustify(call Call, text string) (starlark.Value, error) {
	width, fill := 0, " "
	if err := call.Unpack("width", &width, "fillchar?", &fill); err != nil {
		return nil, err
	}
	if utf8.RuneCountInString(fill) != 1 {
		return nil, errors.New("the fill must be exactly one character")
	}
	if !fitsText(len(fill), width) {
		return nil, errTextTooLong
	}
	missing, left := max(0, max(0, width)-utf8.RuneCountInString(text)), 0
	switch call.Name {
	case "rjust":
		left = missing
	case "center":
		left = missing/2 + missing&width&1 // Python puts the odd one on the left when the width is odd
	}
	return starlark.String(strings.Repeat(fill, left) + text + strings.Repeat(fill, missing-left)), nil
}

func stringZeroFill(call Call, text string) (starlark.Value, error) {
	spec := formatSpec{fill: "0", align: '='}
	if err := call.Unpack("width", &spec.width); err != nil {
		return nil, err
	}
	if spec.width > maxTextBytes {
		return nil, errTextTooLong
	}
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return starlark.String(spec.pad(text[:1], text[1:])), nil
	}
	return starlark.String(spec.pad("", text)), nil
}

func stringExpandTabs(call Call, text string) (starlark.Value, error) {
	size := 8
	if err := call.Unpack("tabsize?", &size); err != nil {
		return nil, err
	}
	if !fitsText(size, strings.Count(text, "\t")) {
		return nil, errTextTooLong
	}
	var expanded strings.Builder
	column := 0
	for _, c := range text {
		switch {
		case c == '\t' && size > 0:
			expanded.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		case c == '\n' || c == '\r':
			expanded.WriteRune(c)
			column = 0
		case c != '\t':
			expanded.WriteRune(c)
			column++
		}
	}
	return starlark.String(expanded.String()), nil
}
