package jinja

import (
	"fmt"

	"go.starlark.net/starlark"
)

// Undefined is the value of a name, attribute or item that does not exist.
// It prints as nothing, is false and empty, and fails with an UndefinedError at any other use.
type Undefined struct {
	Name    string
	owner   string // the type that lacks Name; empty for a variable
	lenient bool
}

// UndefinedError is the use of an undefined value.
type UndefinedError struct {
	Name  string
	Owner string // the type that lacks Name; empty for a variable
}

func (e *UndefinedError) Error() string {
	if e.Owner != "" {
		return fmt.Sprintf("'%s object' has no attribute '%s'", e.Owner, e.Name)
	}
	return fmt.Sprintf("'%s' is undefined", e.Name)
}

// IsUndefined tells whether v is an *Undefined.
func IsUndefined(v starlark.Value) bool {
	_, ok := v.(*Undefined)
	return ok
}

// NewUndefined returns an undefined value for a host function to give, as lenient as the render on thread.
func NewUndefined(thread *starlark.Thread, name string) *Undefined {
	return rendererOf(thread).undefined(name, "")
}

func (r *renderer) undefined(name, owner string) *Undefined {
	return &Undefined{Name: name, owner: owner, lenient: r.lenient}
}

// Err returns the error for a use of u.
func (u *Undefined) Err() error { return &UndefinedError{Name: u.Name, Owner: u.owner} }

// use is the outcome of an attribute, item or call of u.
func (u *Undefined) use() (starlark.Value, error) {
	if u.lenient {
		return u, nil
	}
	return nil, u.Err()
}

func (u *Undefined) String() string             { return "" }
func (u *Undefined) Repr() string               { return "Undefined" }
func (u *Undefined) Type() string               { return "Undefined" }
func (u *Undefined) Freeze()                    {}
func (u *Undefined) Truth() starlark.Bool       { return false }
func (u *Undefined) Hash() (uint32, error)      { return 0, nil }
func (u *Undefined) Len() int                   { return 0 }
func (u *Undefined) Iterate() starlark.Iterator { return starlark.Tuple(nil).Iterate() }

// undefinedOr blames an undefined operand if there is one, since that is the likelier mistake.
func undefinedOr(err error, operands ...starlark.Value) error {
	for _, operand := range operands {
		if undefined, ok := operand.(*Undefined); ok {
			return undefined.Err()
		}
	}
	return err
}
