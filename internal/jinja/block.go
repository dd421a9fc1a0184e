package jinja

import (
	"go.starlark.net/starlark"
)

// Block is a top-level macro or host block. A host block opens in one of three ways, and closes with {% endtag %}:
//
//	{% tag name %}    {% tag name(a, b=1) %}    {% tag name, flag, option='literal' %}
//
// A Block sees the globals that it is called with, and nothing else of its own file.
// So one parsed Block serves every render.
type Block struct {
	Tag     string                    // "macro", or one of Environment.BlockTags
	Name    string                    // the name after the tag
	Params  []string                  // the names of its parameters
	Options map[string]starlark.Value // frozen; a bare flag is True
	Source  string                    // from the opening tag to the closing one, both included
	Body    string                    // the source between the tags

	definition *macroDefinition
}

// Position returns where the opening tag begins.
func (b *Block) Position() Position { return b.definition.position() }

// Call runs the block as a render of its own. The result is what it returned, or else its output.
// From within a render, Invoke its Macro instead, which keeps the call chain and the limits.
func (b *Block) Call(ctx Context, args starlark.Tuple, kwargs []starlark.Tuple) (_ starlark.Value, err error) {
	r := newRenderer(ctx)
	r.callSite, r.captures = b.definition.site, -1 // the block's own output is captured
	defer r.catchPanic(&err)
	result, err := b.definition.call(r, &scope{globals: ctx.Globals}, args, kwargs)
	return result, r.fail(b.definition.site, err)
}

// Render calls the block without arguments and returns the result as text.
func (b *Block) Render(ctx Context) (string, error) {
	result, err := b.Call(ctx, nil, nil)
	if err != nil {
		return "", err
	}
	return toText(result)
}

// Macro returns the block as a value for templates to call. It sees globals, or if that is nil, its caller's globals.
func (b *Block) Macro(globals Globals) starlark.Callable {
	return &macro{definition: b.definition, globals: globals}
}

// macro is a macro as a value.
type macro struct {
	Opaque
	definition *macroDefinition
	closure    *scope  // where a template defined it; nil for a Block
	globals    Globals // a Block's own globals, if it has any
}

func (m *macro) Name() string   { return m.definition.name }
func (m *macro) Type() string   { return "Macro" }
func (m *macro) String() string { return "<Macro " + quote(m.Name()) + ">" }

func (m *macro) CallInternal(thread *starlark.Thread, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	r := rendererOf(thread)
	outer := m.closure
	switch {
	case outer != nil:
	case m.globals != nil:
		outer = &scope{globals: m.globals}
	default:
		outer = &scope{globals: r.globals}
	}
	return m.definition.call(r, outer, args, kwargs)
}

func (m *macro) Attr(name string) (starlark.Value, error) {
	switch name {
	case "name":
		return starlark.String(m.Name()), nil
	case "arguments":
		return starlark.Tuple(stringValues(m.definition.params)), nil
	case "caller":
		return starlark.Bool(m.definition.uses.caller), nil
	case "catch_kwargs":
		return starlark.Bool(m.definition.uses.kwargs), nil
	case "catch_varargs":
		return starlark.Bool(m.definition.uses.varargs), nil
	}
	return nil, nil
}
