package jinja

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
)

// Globals gives a template the names that it does not define itself. Lookup runs at each use of such a name.
type Globals interface {
	Lookup(name string) (starlark.Value, bool)
}

// Vars is a fixed set of globals.
type Vars map[string]starlark.Value

// Lookup implements Globals.
func (v Vars) Lookup(name string) (starlark.Value, bool) {
	value, ok := v[name]
	return value, ok
}

// GlobalsFunc makes Globals of a function.
type GlobalsFunc func(name string) (starlark.Value, bool)

// Lookup implements Globals.
func (f GlobalsFunc) Lookup(name string) (starlark.Value, bool) { return f(name) }

// Opaque supplies the parts of starlark.HasAttrs that an ordinary Python object has by default.
type Opaque struct{}

// Freeze implements starlark.Value.
func (Opaque) Freeze() {}

// Truth implements starlark.Value.
func (Opaque) Truth() starlark.Bool { return true }

// Hash implements starlark.Value.
func (Opaque) Hash() (uint32, error) { return 0, nil }

// AttrNames implements starlark.HasAttrs. No template can ask for them.
func (Opaque) AttrNames() []string { return nil }

// Call is one call of a function, method, filter or test.
type Call struct {
	Thread *starlark.Thread
	Name   string
	Args   starlark.Tuple
	Kwargs []starlark.Tuple
}

// Unpack binds the arguments to pairs of a name and a pointer, as starlark.UnpackArgs does.
func (c Call) Unpack(pairs ...any) error {
	return starlark.UnpackArgs(c.Name, c.Args, c.Kwargs, pairs...)
}

// Filter computes value | name(arguments).
type Filter func(call Call, value starlark.Value) (starlark.Value, error)

// NewFunction makes a value that templates can call. A plain starlark.NewBuiltin works as well.
func NewFunction(name string, fn func(Call) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name,
		func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			return fn(Call{Thread: thread, Name: name, Args: args, Kwargs: kwargs})
		})
}

// Flag is an argument for Unpack that takes any value by its truth, as Python does.
type Flag bool

// Unpack implements starlark.Unpacker.
func (f *Flag) Unpack(v starlark.Value) error {
	*f = Flag(v.Truth())
	return nil
}

// CallPosition returns the place of the call that a host function is serving.
func CallPosition(thread *starlark.Thread) Position { return rendererOf(thread).callSite.position() }

// Invoke calls a macro or any other callable from within a host function.
func Invoke(thread *starlark.Thread, fn starlark.Value, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	switch fn := fn.(type) {
	case *Undefined:
		return fn.use()
	case starlark.Callable:
		r := rendererOf(thread)
		defer r.leaveFunction()
		if err := r.enterFunction(); err != nil {
			return nil, err
		}
		return fn.CallInternal(thread, args, kwargs)
	}
	return nil, fmt.Errorf("'%s' object is not callable", typeName(fn))
}

// Return gives the error with which a host function ends the innermost running macro, making value its result.
func Return(value starlark.Value) error { return &returnSignal{value} }

type returnSignal struct{ value starlark.Value }

func (*returnSignal) Error() string { return errReturnOutsideMacro.Error() }

func asReturn(err error) (starlark.Value, bool) {
	if signal, ok := errors.AsType[*returnSignal](err); ok {
		return signal.value, true
	}
	return nil, false
}

// Iterable is an argument for Unpack that takes the items of anything a loop can run over.
type Iterable []starlark.Value

// Unpack implements starlark.Unpacker.
func (items *Iterable) Unpack(v starlark.Value) (err error) {
	*items, err = Items(v)
	return err
}
