package jinja

import (
	"errors"
	"fmt"
	"strings"

	"go.starlark.net/starlark"
)

// builtinGlobal returns Jinja's own global of that name, or nil.
func builtinGlobal(name string) starlark.Value {
	switch name {
	case "range":
		return NewFunction(name, newRange)
	case "dict":
		return NewFunction(name, func(call Call) (starlark.Value, error) { return newDict(call) })
	case "namespace":
		return NewFunction(name, newNamespace)
	case "cycler":
		return NewFunction(name, newCycler)
	case "joiner":
		return NewFunction(name, newJoiner)
	}
	return nil
}

type rangeValue struct {
	Opaque
	start, stop, step int64
	length            int
}

func newRange(call Call) (starlark.Value, error) {
	r := &rangeValue{step: 1}
	if err := starlark.UnpackPositionalArgs(call.Name, call.Args, call.Kwargs, 1, &r.start, &r.stop, &r.step); err != nil {
		return nil, undefinedOr(err, call.Args...)
	}
	if len(call.Args) == 1 {
		r.start, r.stop = 0, r.start
	}
	var length uint64 // unsigned, because the distance between two int64 may not fit in one
	switch {
	case r.step == 0:
		return nil, errors.New("a range's step cannot be zero")
	case r.step > 0 && r.start < r.stop:
		length = uint64(r.stop-r.start-1)/uint64(r.step) + 1
	case r.step < 0 && r.start > r.stop:
		length = uint64(r.start-r.stop-1)/uint64(-r.step) + 1
	}
	if length > maxRangeLength {
		return nil, fmt.Errorf("a range cannot have more than %d items", maxRangeLength)
	}
	r.length = int(length)
	return r, nil
}

func (r *rangeValue) Type() string         { return "range" }
func (r *rangeValue) Truth() starlark.Bool { return r.length > 0 }
func (r *rangeValue) Len() int             { return r.length }
func (r *rangeValue) Index(i int) starlark.Value {
	return starlark.MakeInt64(r.start + int64(i)*r.step)
}
func (r *rangeValue) Iterate() starlark.Iterator {
	return &iterator{rest: pick(0, r.length, 1, r.Index)}
}

func (r *rangeValue) String() string {
	return strings.TrimSuffix(fmt.Sprintf("range(%d, %d, %d", r.start, r.stop, r.step), ", 1") + ")"
}

// namespace is the one object whose attributes a template can set, and so the way to carry a value out of a loop.
type namespace struct {
	Opaque
	attributes *starlark.Dict
}

func newNamespace(call Call) (starlark.Value, error) {
	attributes, err := newDict(call)
	return &namespace{attributes: attributes}, err
}

func (n *namespace) Type() string   { return "Namespace" }
func (n *namespace) String() string { return Repr(n) }

func (n *namespace) Attr(name string) (starlark.Value, error) {
	return findItem(n.attributes, starlark.String(name))
}

type cycler struct {
	Opaque
	items    starlark.Tuple
	position int
}

func newCycler(call Call) (starlark.Value, error) {
	if len(call.Args) == 0 {
		return nil, errors.New("cycler needs at least one value")
	}
	return &cycler{items: call.Args}, nil
}

func (c *cycler) Type() string   { return "Cycler" }
func (c *cycler) String() string { return "<Cycler>" }

func (c *cycler) Attr(name string) (starlark.Value, error) {
	switch name {
	case "current":
		return c.items[c.position], nil
	case "next":
		return NewFunction(name, func(call Call) (starlark.Value, error) {
			current := c.items[c.position]
			c.position = (c.position + 1) % len(c.items)
			return current, call.Unpack()
		}), nil
	case "reset":
		return NewFunction(name, func(call Call) (starlark.Value, error) {
			c.position = 0
			return starlark.None, call.Unpack()
		}), nil
	}
	return nil, nil
}

func newJoiner(call Call) (starlark.Value, error) {
	separator, next := ", ", ""
	err := call.Unpack("sep?", &separator)
	return NewFunction("joiner", func(call Call) (starlark.Value, error) {
		current := next
		next = separator
		return starlark.String(current), call.Unpack()
	}), err
}
