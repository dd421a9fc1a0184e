package jinja

import (
	"slices"

	"go.starlark.net/starlark"
)

// ParseLiteral reads a Python literal, as ast.literal_eval does.
func ParseLiteral(text string) (starlark.Value, bool) {
	literal, err := parsePythonExpression(text)
	if err != nil {
		return nil, false
	}
	return literalValue(literal)
}

func parsePythonExpression(text string) (_ expression, err error) {
	defer catchSyntaxError(&err)
	p := newParser(&Environment{}, &source{text: " " + text})
	p.lexer.closer = "}}"
	for ahead := p.lexer; ; {
		next := ahead.next()
		if next.is("true") || next.is("false") || next.is("none") {
			p.here().reject("%s is not Python's spelling", next)
		}
		if next.kind == tokenEnd {
			break
		}
	}
	p.advance()
	result := p.expressionList(p.expression)
	p.require(tokenEnd, "the end")
	return result, nil
}

func literalValue(e expression) (starlark.Value, bool) {
	if !isLiteral(e) {
		return nil, false
	}
	value, err := e.eval(newRenderer(Context{}), nil)
	return value, err == nil
}

func isLiteral(e expression) bool {
	switch e := e.(type) {
	case *constant:
		return true
	case *signExpression:
		return isLiteral(e.operand)
	case listExpression:
		return isLiteral(tupleExpression(e))
	case tupleExpression:
		return !slices.ContainsFunc(e, func(item expression) bool { return !isLiteral(item) })
	case *dictExpression:
		return !slices.ContainsFunc(e.entries, func(entry tupleExpression) bool { return !isLiteral(entry) })
	}
	return false
}
