// Package pymodules gives templates the parts of Python's datetime, re, pytz and itertools modules that they use.
// The modules and their values are immutable, so renders may share them.
package pymodules

import (
	"fmt"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

// Modules returns an object with the attributes datetime, itertools, pytz and re.
func Modules() starlark.HasAttrs {
	return &module{name: "modules", member: func(name string) starlark.Value {
		switch name {
		case "datetime":
			return &module{name: name, member: datetimeMember}
		case "itertools":
			return &module{name: name, member: itertoolsMember}
		case "pytz":
			return &module{name: name, member: pytzMember}
		case "re":
			return &module{name: name, member: reMember}
		}
		return nil
	}}
}

type function func(jinja.Call) (starlark.Value, error)

// named makes a template value of f. It is nil if f is.
func (f function) named(name string) starlark.Value {
	if f == nil {
		return nil
	}
	return jinja.NewFunction(name, f)
}

// returning is a method without arguments whose result is already known.
func returning(result starlark.Value) function {
	return func(call jinja.Call) (starlark.Value, error) { return result, call.Unpack() }
}

// module makes its members on demand, which keeps start-up free of work.
type module struct {
	jinja.Opaque
	name   string
	member func(name string) starlark.Value
}

func (m *module) Type() string                             { return "module" }
func (m *module) String() string                           { return fmt.Sprintf("<module '%s'>", m.name) }
func (m *module) Attr(name string) (starlark.Value, error) { return m.member(name), nil }

// class is a module that can also be called.
type class struct {
	module
	construct function
}

func (c *class) Name() string   { return c.name }
func (c *class) Type() string   { return "type" }
func (c *class) String() string { return fmt.Sprintf("<class 'datetime.%s'>", c.name) }

func (c *class) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return c.construct(jinja.Call{Thread: thread, Name: c.name, Args: args, Kwargs: kwargs})
}
