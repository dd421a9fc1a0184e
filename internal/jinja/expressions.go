package jinja

import "go.starlark.net/starlark"

type expression interface {
	eval(r *renderer, s *scope) (starlark.Value, error)
}

func evalAll(r *renderer, s *scope, expressions []expression) (starlark.Tuple, error) {
	values := make(starlark.Tuple, len(expressions))
	for i, next := range expressions {
		var err error
		if values[i], err = next.eval(r, s); err != nil {
			return nil, err
		}
	}
	return values, nil
}

type constant struct{ value starlark.Value }

func (c *constant) eval(*renderer, *scope) (starlark.Value, error) { return c.value, nil }

type variable struct {
	site
	name string
}

func (v *variable) eval(r *renderer, s *scope) (starlark.Value, error) {
	if value := s.lookup(v.name); value != nil {
		return value, nil
	}
	return r.undefined(v.name, ""), nil
}

type tupleExpression []expression

func (t tupleExpression) eval(r *renderer, s *scope) (starlark.Value, error) { return evalAll(r, s, t) }

type listExpression []expression

func (l listExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	items, err := evalAll(r, s, l)
	return starlark.NewList(items), err
}

type dictExpression struct {
	site
	entries []tupleExpression
}

func (d *dictExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	dict := starlark.NewDict(len(d.entries))
	for _, entry := range d.entries {
		pair, err := evalAll(r, s, entry)
		if err != nil {
			return nil, err
		}
		if err := setKey(dict, pair[0], pair[1]); err != nil {
			return nil, r.fail(d.site, err)
		}
	}
	return dict, nil
}

// sectionExpression is the output of the statements inside a "set" or "filter" block.
type sectionExpression struct{ body body }

func (e *sectionExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	return r.capture(func() error { return e.body.exec(r, s.child()) })
}

type conditionalExpression struct{ then, condition, otherwise expression }

func (c *conditionalExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	switch condition, err := c.condition.eval(r, s); {
	case err != nil:
		return nil, err
	case bool(condition.Truth()):
		return c.then.eval(r, s)
	case c.otherwise == nil:
		return r.undefined("else", ""), nil
	}
	return c.otherwise.eval(r, s)
}

// logicalExpression gives the first operand whose truth is stopAt, or else the last: "or" stops at true.
type logicalExpression struct {
	stopAt   starlark.Bool
	operands []expression
}

func (l *logicalExpression) eval(r *renderer, s *scope) (value starlark.Value, err error) {
	for _, operand := range l.operands {
		if value, err = operand.eval(r, s); err != nil || value.Truth() == l.stopAt {
			break
		}
	}
	return value, err
}

type notExpression struct{ operand expression }

func (n *notExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	value, err := n.operand.eval(r, s)
	if err != nil {
		return nil, err
	}
	return !value.Truth(), nil
}

type signExpression struct {
	site
	operator string
	operand  expression
}

func (e *signExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	value, err := e.operand.eval(r, s)
	if err != nil {
		return nil, err
	}
	value, err = applySign(e.operator, value)
	return value, r.fail(e.site, err)
}

// operation is an operator with its right operand.
type operation struct {
	site
	operator string
	operand  expression
}

type arithmeticExpression struct {
	first expression
	chain []operation
}

func (a *arithmeticExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	left, err := a.first.eval(r, s)
	if err != nil {
		return nil, err
	}
	for _, next := range a.chain {
		right, err := next.operand.eval(r, s)
		if err != nil {
			return nil, err
		}
		result, err := Arithmetic(next.operator, left, right)
		if left, err = r.computed(next.site, result, err); err != nil {
			return nil, err
		}
	}
	return left, nil
}

type comparisonExpression struct {
	first expression
	chain []operation
}

func (c *comparisonExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	left, err := c.first.eval(r, s)
	if err != nil {
		return nil, err
	}
	for _, next := range c.chain {
		right, err := next.operand.eval(r, s)
		if err != nil {
			return nil, err
		}
		if holds, err := compare(next.operator, left, right); err != nil || !holds {
			return starlark.False, r.fail(next.site, err)
		}
		left = right
	}
	return starlark.True, nil
}

type attributeExpression struct {
	site
	operand expression
	name    string
}

func (a *attributeExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	owner, err := a.operand.eval(r, s)
	if err != nil {
		return nil, err
	}
	value, err := r.attribute(owner, a.name)
	return value, r.fail(a.site, err)
}

type itemExpression struct {
	site
	operand, key expression
}

func (i *itemExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	owner, err := i.operand.eval(r, s)
	if err != nil {
		return nil, err
	}
	key, err := i.key.eval(r, s)
	if err != nil {
		return nil, err
	}
	value, err := r.item(owner, key)
	return value, r.fail(i.site, err)
}

type sliceExpression struct {
	site
	operand expression
	bounds  [3]expression // start, stop and step; each may be nil
}

func (e *sliceExpression) eval(r *renderer, s *scope) (starlark.Value, error) {
	owner, err := e.operand.eval(r, s)
	if err != nil {
		return nil, err
	}
	bounds := [3]starlark.Value{starlark.None, starlark.None, starlark.None}
	for i, bound := range e.bounds {
		if bound == nil {
			continue
		}
		if bounds[i], err = bound.eval(r, s); err != nil {
			return nil, err
		}
	}
	result, err := slice(owner, bounds[0], bounds[1], bounds[2])
	return r.computed(e.site, result, err)
}
