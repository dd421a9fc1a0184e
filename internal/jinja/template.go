// Package jinja parses and renders Jinja2 templates over Starlark values, with Python's semantics.
//
// The dialect is Jinja's sandbox with default whitespace settings, no autoescaping, and the "do" and "loopcontrols"
// extensions. A template reaches nothing but the globals that its host gives it.
//
// A host object is any starlark.Value. It takes part in a template through Starlark's interfaces (HasAttrs, Callable,
// Mapping, Indexable, Iterable, HasBinary, Comparable), and prints as its String method says.
package jinja

import (
	"cmp"

	"go.starlark.net/starlark"
)

// Environment holds what a host adds to the language. The zero value is plain Jinja.
type Environment struct {
	// Filters are added to the built-in ones, and win over them.
	Filters map[string]Filter
	// BlockTags name the host's own top-level blocks. See Block for their syntax.
	BlockTags []string
}

// Template is a parsed source. It is immutable, so many goroutines may render it at once.
type Template struct {
	start  site
	body   body
	blocks []*Block
}

// Context is what one render sees.
type Context struct {
	Globals Globals
	// Lenient makes an attribute, item or call of an undefined value undefined too, instead of an error.
	Lenient bool
	// MaxSteps bounds the work done: a step is a loop turn, a call, or a few hundred bytes built. Zero means the default.
	MaxSteps int
	// Origins, if set, learns where each part of the output comes from.
	Origins *Origins
}

// Parse parses the text of a file.
func (env *Environment) Parse(file, text string) (*Template, error) {
	return env.ParseAt(Position{File: file}, text)
}

// ParseAt parses text that begins at start within a larger file, as a string in YAML does.
func (env *Environment) ParseAt(start Position, text string) (_ *Template, err error) {
	defer catchSyntaxError(&err)
	start.Line, start.Column = cmp.Or(start.Line, 1), cmp.Or(start.Column, 1)
	p := newParser(env, newSource(start, text))
	return p.template(), nil
}

// ParseBlocks parses only the macros and host blocks of a file. What stands between them need not be valid Jinja.
func (env *Environment) ParseBlocks(file, text string) (_ []*Block, err error) {
	defer catchSyntaxError(&err)
	p := newParser(env, newSource(Position{File: file, Line: 1, Column: 1}, text))
	return p.blocksOnly(), nil
}

// Blocks returns the top-level macros and host blocks in source order.
func (t *Template) Blocks() []*Block { return t.blocks }

// Render returns the template's output. Host blocks add nothing to it.
func (t *Template) Render(ctx Context) (string, error) {
	r := newRenderer(ctx)
	if err := t.run(r); err != nil {
		return "", err
	}
	return string(r.output.text), nil
}

// RenderNative is Render, except that output made of a single expression is that expression's value.
func (t *Template) RenderNative(ctx Context) (starlark.Value, error) {
	r := newRenderer(ctx)
	if err := t.run(r); err != nil {
		return nil, err
	}
	if r.output.pieces == 1 && r.output.lastValue != nil {
		return r.output.lastValue, nil
	}
	return starlark.String(r.output.text), nil
}

func (t *Template) run(r *renderer) (err error) {
	r.callSite = t.start
	defer r.catchPanic(&err)
	err = t.body.exec(r, &scope{globals: r.globals})
	if _, ok := asReturn(err); ok {
		return r.fail(r.callSite, errReturnOutsideMacro)
	}
	return err
}
