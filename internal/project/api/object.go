// Package api is the part of what dbt gives its templates that needs no
// project: relations, columns, query results and the functions of every context.
package api

import (
	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

// Object is a value whose attributes are looked up as they are asked for.
type Object struct {
	jinja.Opaque
	Name string
	// Find returns nil for an attribute that does not exist.
	Find func(name string) starlark.Value
}

// NewObject returns an object with a fixed set of attributes.
func NewObject(name string, attributes jinja.Vars) *Object {
	return &Object{Name: name, Find: func(name string) starlark.Value { return attributes[name] }}
}

func (o *Object) String() string { return "<" + o.Name + ">" }

// Type implements starlark.Value.
func (o *Object) Type() string { return o.Name }

// Attr implements starlark.HasAttrs.
func (o *Object) Attr(name string) (starlark.Value, error) { return o.Find(name), nil }

// Get lets a template write object[name] and object.get(name).
func (o *Object) Get(key starlark.Value) (starlark.Value, bool, error) {
	value := o.Find(jinja.Str(key))
	return value, value != nil, nil
}

// CallableObject is an Object that can be called too, as config and var can.
type CallableObject struct {
	jinja.Opaque
	Object *Object
	Call   func(jinja.Call) (starlark.Value, error)
}

func (o *CallableObject) String() string { return o.Object.String() }

// Type implements starlark.Value.
func (o *CallableObject) Type() string { return o.Object.Name }

// Name implements starlark.Callable.
func (o *CallableObject) Name() string { return o.Object.Name }

// Attr implements starlark.HasAttrs.
func (o *CallableObject) Attr(name string) (starlark.Value, error) { return o.Object.Attr(name) }

// CallInternal implements starlark.Callable.
func (o *CallableObject) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	return o.Call(jinja.Call{Thread: thread, Name: o.Name(), Args: args, Kwargs: kwargs})
}

// Nothing is the result of a function that is called for its effect.
const Nothing = starlark.String("")

// Constant returns a function that gives value, whatever its arguments.
func Constant(name string, value starlark.Value) starlark.Value {
	return jinja.NewFunction(name, func(jinja.Call) (starlark.Value, error) { return value, nil })
}

// Dict makes a dict of keys and values in turn. The values are converted as by jinja.FromGo.
func Dict(keysAndValues ...any) *starlark.Dict {
	dict := starlark.NewDict(len(keysAndValues) / 2)
	for i := 0; i < len(keysAndValues); i += 2 {
		Set(dict, keysAndValues[i].(string), keysAndValues[i+1])
	}
	return dict
}

// Set puts an entry into a dict that is not yet frozen.
func Set(dict *starlark.Dict, key string, value any) {
	_ = dict.SetKey(starlark.String(key), jinja.FromGo(value)) // text is hashable
}

// OrNone gives None for empty text.
func OrNone(text string) starlark.Value {
	if text == "" {
		return starlark.None
	}
	return starlark.String(text)
}

// Text is an argument for Unpack that takes any value as it prints, and None as empty.
type Text string

// Unpack implements starlark.Unpacker.
func (t *Text) Unpack(v starlark.Value) error {
	if *t = ""; v != starlark.None {
		*t = Text(jinja.Str(v))
	}
	return nil
}

// entry returns a mapping's value for key, or nil.
func entry(mapping starlark.Value, key string) starlark.Value {
	if mapping, ok := mapping.(starlark.Mapping); ok {
		if value, found, _ := mapping.Get(starlark.String(key)); found {
			return value
		}
	}
	return nil
}
