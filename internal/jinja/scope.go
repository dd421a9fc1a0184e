package jinja

import (
	"fmt"

	"go.starlark.net/starlark"
)

// scope holds the variables of a template, macro, loop or section. An "if" has none of its own.
// Scopes are small, so a slice beats a map.
type scope struct {
	parent    *scope
	globals   Globals
	variables []binding
}

type binding struct {
	name  string
	value starlark.Value
}

func (s *scope) child() *scope { return &scope{parent: s, globals: s.globals} }

func (s *scope) set(name string, value starlark.Value) {
	for i := range s.variables {
		if s.variables[i].name == name {
			s.variables[i].value = value
			return
		}
	}
	if s.variables == nil {
		s.variables = make([]binding, 0, 4)
	}
	s.variables = append(s.variables, binding{name, value})
}

// lookup returns nil for a name that nobody defines.
func (s *scope) lookup(name string) starlark.Value {
	for level := s; level != nil; level = level.parent {
		for i := range level.variables {
			if level.variables[i].name == name {
				return level.variables[i].value
			}
		}
	}
	if s.globals != nil {
		if value, ok := s.globals.Lookup(name); ok {
			return value
		}
	}
	return builtinGlobal(name)
}

// target is the left side of an assignment.
type target interface {
	assign(s *scope, value starlark.Value) error
}

type (
	nameTarget      string
	tupleTarget     []target
	attributeTarget struct{ owner, name string }
)

func (t nameTarget) assign(s *scope, value starlark.Value) error {
	s.set(string(t), value)
	return nil
}

func (t tupleTarget) assign(s *scope, value starlark.Value) error {
	items, err := Items(value)
	if err != nil {
		return err
	}
	if len(items) != len(t) {
		return fmt.Errorf("cannot unpack %d values into %d names", len(items), len(t))
	}
	for i, item := range items {
		if err := t[i].assign(s, item); err != nil {
			return err
		}
	}
	return nil
}

func (t attributeTarget) assign(s *scope, value starlark.Value) error {
	owner, ok := s.lookup(t.owner).(*namespace)
	if !ok {
		return fmt.Errorf("cannot set an attribute of '%s', because it is not a namespace()", t.owner)
	}
	return owner.attributes.SetKey(starlark.String(t.name), value)
}
