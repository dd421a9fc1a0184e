package jinja

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"go.starlark.net/starlark"
)

// attribute is owner.name: an attribute, or failing that an item.
func (r *renderer) attribute(owner starlark.Value, name string) (starlark.Value, error) {
	if undefined, ok := owner.(*Undefined); ok {
		return undefined.use()
	}
	value, err := findAttribute(owner, name)
	if value == nil && err == nil {
		value, err = findItem(owner, starlark.String(name))
	}
	if value == nil && err == nil {
		value = r.undefined(name, typeName(owner))
	}
	return value, err
}

// item is owner[key]: an item, or failing that an attribute.
func (r *renderer) item(owner, key starlark.Value) (starlark.Value, error) {
	if undefined, ok := owner.(*Undefined); ok {
		return undefined.use()
	}
	value, err := findItem(owner, key)
	if name, ok := key.(starlark.String); ok && value == nil && err == nil {
		value, err = findAttribute(owner, string(name))
	}
	if value == nil && err == nil {
		value = r.undefined(Str(key), typeName(owner))
	}
	return value, err
}

// follow takes one item after another. A step made of digits is an index.
func (r *renderer) follow(value starlark.Value, path []string) (_ starlark.Value, err error) {
	for _, step := range path {
		var key starlark.Value = starlark.String(step)
		if index, err := strconv.Atoi(step); err == nil {
			key = starlark.MakeInt(index)
		}
		if value, err = r.item(value, key); err != nil {
			return nil, err
		}
	}
	return value, nil
}

// findAttribute returns nil if there is none. Starlark's own methods are never offered: they are not Python's.
func findAttribute(owner starlark.Value, name string) (starlark.Value, error) {
	switch owner := owner.(type) {
	case starlark.String:
		return bind(name, string(owner), stringMethod(name)), nil
	case *starlark.List:
		if method := listMethod(name); method != nil {
			return bind(name, owner, method), nil
		}
	case *starlark.Dict:
		if method := dictMethod(name); method != nil {
			return bind(name, owner, method), nil
		}
	case *starlark.Set:
		return bind(name, owner, setMethod(name)), nil
	case starlark.HasAttrs:
		value, err := owner.Attr(name)
		if _, missing := errors.AsType[starlark.NoSuchAttrError](err); !missing && (value != nil || err != nil) {
			return value, err
		}
	}
	switch owner := owner.(type) {
	case starlark.Mapping:
		return bind(name, owner, mappingMethod(owner, name)), nil
	case starlark.Indexable:
		return bind(name, owner, sequenceMethod(name)), nil
	}
	return nil, nil
}

type method[T any] func(call Call, receiver T) (starlark.Value, error)

func bind[T any](name string, receiver T, m method[T]) starlark.Value {
	if m == nil {
		return nil
	}
	return NewFunction(name, func(call Call) (starlark.Value, error) { return m(call, receiver) })
}

// findItem returns nil if there is none. A host value may be both a sequence and a mapping, as a row is.
func findItem(owner, key starlark.Value) (starlark.Value, error) {
	if index, ok := asIndex(key); ok {
		if text, ok := owner.(starlark.String); ok && !isASCII(string(text)) {
			owner = starlark.Tuple(characters(string(text)))
		}
		if sequence, ok := owner.(starlark.Indexable); ok {
			if index < 0 {
				index += sequence.Len()
			}
			if index < 0 || index >= sequence.Len() {
				return nil, nil
			}
			return sequence.Index(index), nil
		}
	}
	if mapping, ok := owner.(starlark.Mapping); ok && checkKey(key) == nil {
		if value, found, err := mapping.Get(key); found || err != nil {
			return value, err
		}
	}
	return nil, nil
}

// asIndex reads an integer. One too large for any sequence is clamped, so that sums of two cannot overflow.
func asIndex(v starlark.Value) (int, bool) {
	integer, ok := asNumber(v).(starlark.Int)
	if !ok {
		return 0, false
	}
	if index, err := starlark.AsInt32(integer); err == nil {
		return index, true
	}
	return integer.Sign() * math.MaxInt32, true
}

func slice(owner, start, stop, step starlark.Value) (starlark.Value, error) {
	if undefined, ok := owner.(*Undefined); ok {
		return undefined.use()
	}
	stride, ok := asIndex(step)
	if step == starlark.None {
		stride = 1
	} else if !ok || stride == 0 {
		return nil, errors.New("a slice's step must be an integer other than zero")
	}
	sequence, ok := owner.(starlark.Indexable)
	if !ok {
		return nil, fmt.Errorf("'%s' object cannot be sliced", typeName(owner))
	}
	length, _ := Length(owner)
	from, to, err := sliceBounds(start, stop, stride, length)
	if err != nil {
		return nil, err
	}
	if text, ok := owner.(starlark.String); ok && length != len(text) {
		runes := []rune(string(text))
		return starlark.String(pick(from, to, stride, func(i int) rune { return runes[i] })), nil
	}
	if sliceable, ok := owner.(starlark.Sliceable); ok {
		return sliceable.Slice(from, to, stride), nil
	}
	return starlark.NewList(pick(from, to, stride, sequence.Index)), nil
}

func sliceBounds(start, stop starlark.Value, stride, length int) (from, to int, err error) {
	low, high := 0, length
	bounds := [2]int{low, high}
	if stride < 0 {
		low, high = -1, length-1
		bounds = [2]int{high, low}
	}
	for i, bound := range [2]starlark.Value{start, stop} {
		if bound == starlark.None {
			continue
		}
		index, ok := asIndex(bound)
		if !ok {
			return 0, 0, fmt.Errorf("slice bounds must be integers or None, not %s", typeName(bound))
		}
		if index < 0 {
			index += length
		}
		bounds[i] = min(max(index, low), high)
	}
	if stride > 0 {
		return bounds[0], max(bounds[0], bounds[1]), nil
	}
	return bounds[0], min(bounds[0], bounds[1]), nil
}

func pick[T any](from, to, stride int, at func(int) T) (picked []T) {
	for i := from; stride > 0 && i < to || stride < 0 && i > to; i += stride {
		picked = append(picked, at(i))
	}
	return picked
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
