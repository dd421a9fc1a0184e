package jinja

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// macroDefinition is a macro, a host block, or the body of a call statement.
type macroDefinition struct {
	site
	name       string
	params     []string
	defaults   []expression // nil where a parameter has none
	body       body
	uses       specialNames
	isCallBody bool
}

// specialNames are the arguments that a macro accepts by mentioning them in its body.
type specialNames struct{ caller, varargs, kwargs bool }

func (d *macroDefinition) eval(_ *renderer, s *scope) (starlark.Value, error) {
	return &macro{definition: d, closure: s}, nil
}

func (d *macroDefinition) exec(_ *renderer, s *scope) error {
	s.set(d.name, &macro{definition: d, closure: s})
	return nil
}

func (d *macroDefinition) call(r *renderer, outer *scope, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	inner := outer.child()
	if err := d.bindArguments(r, inner, args, kwargs); err != nil {
		return nil, err
	}
	callersGlobals := r.globals
	r.globals = inner.globals
	result, err := r.captureCall(d.name, func() error {
		if err := d.bindDefaults(r, inner); err != nil {
			return err
		}
		return d.body.exec(r, inner)
	})
	r.globals = callersGlobals
	if value, ok := asReturn(err); ok && !d.isCallBody {
		return value, nil
	}
	return result, err
}

// bindArguments makes the parameters the first variables of the scope. One that got no argument stays nil.
func (d *macroDefinition) bindArguments(r *renderer, s *scope, args starlark.Tuple, kwargs []starlark.Tuple) error {
	s.variables = make([]binding, len(d.params), len(d.params)+3)
	given := min(len(args), len(d.params))
	for i, name := range d.params {
		s.variables[i].name = name
		if i < given {
			s.variables[i].value = args[i]
		}
	}
	if d.uses.varargs {
		s.set("varargs", args[given:])
	} else if len(args) > given {
		return fmt.Errorf("macro '%s' takes at most %d arguments, but got %d", d.name, given, len(args))
	}
	if d.uses.caller {
		s.set("caller", r.undefined("caller", ""))
	}
	var extra *starlark.Dict
	if d.uses.kwargs {
		extra = new(starlark.Dict)
		s.set("kwargs", extra)
	}
	for _, pair := range kwargs {
		name, _ := starlark.AsString(pair[0])
		switch i := slices.Index(d.params, name); {
		case i >= given:
			s.variables[i].value = pair[1]
		case name == "caller" && d.uses.caller:
			s.set(name, pair[1])
		case extra != nil:
			if err := extra.SetKey(pair[0], pair[1]); err != nil {
				return err
			}
		case i >= 0:
			return fmt.Errorf("macro '%s' got the argument '%s' twice", d.name, name)
		default:
			return fmt.Errorf("macro '%s' takes no keyword argument '%s'", d.name, name)
		}
	}
	return nil
}

// bindDefaults runs at each call, because a default may use the other parameters.
func (d *macroDefinition) bindDefaults(r *renderer, s *scope) error {
	for i, name := range d.params {
		if s.variables[i].value != nil {
			continue
		}
		if d.defaults[i] == nil {
			s.variables[i].value = r.undefined(name, "")
			continue
		}
		value, err := d.defaults[i].eval(r, s)
		if err != nil {
			return err
		}
		s.variables[i].value = value
	}
	return nil
}
