package pymodules

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

const (
	maxTextBytes = 64 << 20

	flagIgnoreCase = 2
	flagMultiline  = 8
	flagDotAll     = 16
	flagUnicode    = 32
	flagVerbose    = 64
)

func reMember(name string) starlark.Value {
	switch name {
	case "I", "IGNORECASE":
		return starlark.MakeInt(flagIgnoreCase)
	case "M", "MULTILINE":
		return starlark.MakeInt(flagMultiline)
	case "S", "DOTALL":
		return starlark.MakeInt(flagDotAll)
	case "U", "UNICODE":
		return starlark.MakeInt(flagUnicode)
	case "X", "VERBOSE":
		return starlark.MakeInt(flagVerbose)
	case "escape":
		return jinja.NewFunction(name, escape)
	}
	return reFunction(name, nil).named(name)
}

func escape(call jinja.Call) (starlark.Value, error) {
	var text string
	err := call.Unpack("pattern", &text)
	var escaped strings.Builder
	for _, c := range text {
		if strings.ContainsRune("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", c) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(c)
	}
	return starlark.String(escaped.String()), err
}

// search is one call of a function of the module, or of the same method of a compiled pattern.
type search struct {
	jinja.Call
	pattern     *pattern
	text        string
	replacement starlark.Value
	limit       int
}

func reFunction(name string, compiled *pattern) function {
	if run, _ := new(search).plan(name); run == nil {
		return nil
	}
	return func(call jinja.Call) (starlark.Value, error) {
		s := &search{Call: call, pattern: compiled}
		run, parameters := s.plan(name)
		if err := s.bind(parameters); err != nil {
			return nil, err
		}
		return run()
	}
}

// plan gives what a function does, and its parameters between the pattern and the flags.
func (s *search) plan(name string) (run func() (starlark.Value, error), parameters []any) {
	switch name {
	case "compile":
		return func() (starlark.Value, error) { return s.pattern, nil }, nil
	case "match", "search", "fullmatch":
		return s.findFirst, []any{"string", &s.text}
	case "findall", "finditer":
		return s.findAll, []any{"string", &s.text}
	case "split":
		return s.split, []any{"string", &s.text, "maxsplit?", &s.limit}
	case "sub", "subn":
		return s.substitute, []any{"repl", &s.replacement, "string", &s.text, "count?", &s.limit}
	}
	return nil, nil
}

func (s *search) bind(parameters []any) (err error) {
	if s.pattern != nil {
		return s.Unpack(parameters...)
	}
	var source starlark.Value
	var flags int
	if err = s.Unpack(slices.Concat([]any{"pattern", &source}, parameters, []any{"flags?", &flags})...); err == nil {
		s.pattern, err = patternOf(source, flags)
	}
	return err
}

func (s *search) findFirst() (_ starlark.Value, err error) {
	anchored := s.pattern
	if s.Name != "search" {
		if anchored, err = s.pattern.anchored(s.Name == "fullmatch"); err != nil {
			return nil, err
		}
	}
	matches, err := anchored.find(s.text, 1)
	if len(matches) == 0 {
		return starlark.None, err
	}
	return matches[0], err
}

func (s *search) findAll() (starlark.Value, error) {
	matches, err := s.pattern.find(s.text, 0)
	found := make([]starlark.Value, len(matches))
	for i, m := range matches {
		switch groups := m.groups(starlark.String("")); {
		case s.Name == "finditer":
			found[i] = m
		case len(groups) == 0:
			found[i] = m.group(0, nil)
		case len(groups) == 1:
			found[i] = groups[0]
		default:
			found[i] = groups
		}
	}
	if s.Name == "finditer" {
		return jinja.NewIterator(found), err
	}
	return starlark.NewList(found), err
}

func (s *search) split() (starlark.Value, error) {
	matches, err := s.pattern.find(s.text, s.limit)
	var parts []starlark.Value
	done := 0
	for _, m := range matches {
		start, length := m.found.ByteRange()
		parts = append(append(parts, starlark.String(s.text[done:start])), m.groups(starlark.None)...)
		done = start + length
	}
	return starlark.NewList(append(parts, starlark.String(s.text[done:]))), err
}

func (s *search) substitute() (starlark.Value, error) {
	matches, err := s.pattern.find(s.text, s.limit)
	if err != nil {
		return nil, err
	}
	var replaced strings.Builder
	done := 0
	for _, m := range matches {
		replacement, err := s.replacementFor(m)
		if err != nil {
			return nil, err
		}
		start, length := m.found.ByteRange()
		replaced.WriteString(s.text[done:start] + replacement)
		if done = start + length; replaced.Len() > maxTextBytes {
			return nil, errTextTooLong
		}
	}
	result := starlark.String(replaced.String() + s.text[done:])
	if s.Name == "subn" {
		return starlark.Tuple{result, starlark.MakeInt(len(matches))}, nil
	}
	return result, nil
}

func (s *search) replacementFor(m *match) (string, error) {
	if template, ok := s.replacement.(starlark.String); ok {
		return m.expand(string(template))
	}
	result, err := jinja.Invoke(s.Thread, s.replacement, starlark.Tuple{m}, nil)
	if err != nil {
		return "", err
	}
	return jinja.Str(result), nil
}
