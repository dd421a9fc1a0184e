package jinja

import (
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

type arguments struct {
	positional     []expression
	keywords       []keyword
	spread         expression // *args
	spreadKeywords expression // **kwargs
}

type keyword struct {
	name  starlark.Value
	value expression
}

func (a *arguments) evalCall(r *renderer, s *scope, at site) (call Call, err error) {
	call.Thread = &r.thread
	if call.Args, err = evalAll(r, s, a.positional); err != nil {
		return call, err
	}
	if a.spread != nil {
		spread, err := a.spread.eval(r, s)
		if err != nil {
			return call, err
		}
		items, err := Items(spread)
		if err != nil {
			return call, r.fail(at, err)
		}
		call.Args = append(call.Args, items...)
	}
	call.Kwargs = slices.Grow(call.Kwargs, len(a.keywords))
	for _, next := range a.keywords {
		value, err := next.value.eval(r, s)
		if err != nil {
			return call, err
		}
		call.Kwargs = append(call.Kwargs, starlark.Tuple{next.name, value})
	}
	if a.spreadKeywords != nil {
		spread, err := a.spreadKeywords.eval(r, s)
		if err != nil {
			return call, err
		}
		if call.Kwargs, err = appendKeywords(call.Kwargs, spread); err != nil {
			return call, r.fail(at, err)
		}
	}
	r.callSite = at
	return call, nil
}

func appendKeywords(kwargs []starlark.Tuple, spread starlark.Value) ([]starlark.Tuple, error) {
	mapping, ok := spread.(starlark.IterableMapping)
	if !ok {
		return nil, fmt.Errorf("the argument after ** must be a mapping, not %s", typeName(spread))
	}
	named := kwargs
	for _, pair := range mapping.Items() {
		name, ok := pair[0].(starlark.String)
		if !ok {
			return nil, fmt.Errorf("keywords must be strings, not %s", typeName(pair[0]))
		}
		if slices.ContainsFunc(named, func(other starlark.Tuple) bool { return other[0] == name }) {
			return nil, fmt.Errorf("the argument '%s' is given twice", string(name))
		}
		kwargs = append(kwargs, pair)
	}
	return kwargs, nil
}

type callExpression struct {
	site
	callee expression
	arguments
}

func (c *callExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	callee, err := c.callee.eval(r, s)
	if err != nil {
		return nil, err
	}
	call, err := c.evalCall(r, s, c.site)
	if err != nil {
		return nil, err
	}
	result, err := Invoke(call.Thread, callee, call.Args, call.Kwargs)
	if result == nil {
		result = starlark.None
	}
	return r.computed(c.site, result, err)
}

// filterExpression applies a filter or a test.
type filterExpression struct {
	site
	operand expression
	name    string
	apply   Filter
	env     *Environment
	arguments
}

func (f *filterExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	operand, err := f.operand.eval(r, s)
	if err != nil {
		return nil, err
	}
	call, err := f.evalCall(r, s, f.site)
	if err != nil {
		return nil, err
	}
	call.Name, r.env = f.name, f.env
	result, err := f.apply(call, operand)
	return r.computed(f.site, result, err)
}
