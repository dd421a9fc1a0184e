package jinja

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// Items returns what a loop over v would see, in a slice of the caller's own.
func Items(v starlark.Value) ([]starlark.Value, error) {
	switch v := v.(type) {
	case starlark.String:
		if len(v) > maxItems {
			return nil, errTooManyItems
		}
		return characters(string(v)), nil
	case starlark.Tuple:
		return slices.Clone(v), nil
	case *starlark.Dict:
		return v.Keys(), nil
	case *starlark.List:
		return pick(0, v.Len(), 1, v.Index), nil
	case starlark.Iterable:
		var items []starlark.Value
		for item := range starlark.Elements(v) {
			if items = append(items, item); len(items) > maxItems {
				return nil, errTooManyItems
			}
		}
		return items, nil
	case starlark.Indexable:
		return pick(0, v.Len(), 1, v.Index), nil
	}
	return nil, fmt.Errorf("'%s' object is not iterable", typeName(v))
}

// Length is Python's len.
func Length(v starlark.Value) (int, error) {
	switch v := v.(type) {
	case starlark.String:
		return utf8.RuneCountInString(string(v)), nil
	case interface{ Len() int }:
		return v.Len(), nil
	}
	return 0, fmt.Errorf("'%s' object has no length", typeName(v))
}

func characters(text string) []starlark.Value { return stringValues(strings.Split(text, "")) }

func stringValues(texts []string) []starlark.Value {
	values := make([]starlark.Value, len(texts))
	for i, text := range texts {
		values[i] = starlark.String(text)
	}
	return values
}

// NewIterator returns a value that acts as a Python generator does: it is always true, has no length,
// and gives each item once.
func NewIterator(items []starlark.Value) starlark.Iterable { return &iterator{rest: items} }

type iterator struct {
	Opaque
	rest []starlark.Value
}

func (it *iterator) Type() string               { return "generator" }
func (it *iterator) String() string             { return "<generator object>" }
func (it *iterator) Iterate() starlark.Iterator { return it }
func (it *iterator) Done()                      {}

func (it *iterator) Next(item *starlark.Value) bool {
	if len(it.rest) == 0 {
		return false
	}
	*item, it.rest = it.rest[0], it.rest[1:]
	return true
}

// view is the keys, values or items of a mapping, as they were when asked for.
type view struct {
	Opaque
	kind  string
	items starlark.Tuple
}

func (v *view) Type() string               { return v.kind }
func (v *view) String() string             { return Repr(v) }
func (v *view) Truth() starlark.Bool       { return len(v.items) > 0 }
func (v *view) Len() int                   { return len(v.items) }
func (v *view) Iterate() starlark.Iterator { return v.items.Iterate() }
