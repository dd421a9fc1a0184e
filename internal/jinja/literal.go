package jinja

import (
	"fmt"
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

// castFilter is as_text, as_native, as_bool and as_number. They read a value's text as a literal in a native render,
// and do nothing in any other.
func castFilter(call Call, v starlark.Value) (starlark.Value, error) {
	if err := call.Unpack(); err != nil || !rendererOf(call.Thread).native {
		return v, err
	}
	text, err := toText(v)
	if err != nil || call.Name == "as_text" {
		return starlark.String(text), err
	}
	value, ok := ParseLiteral(text)
	if !ok {
		value = starlark.String(text)
	}
	_, isBool := value.(starlark.Bool)
	if call.Name == "as_bool" && !isBool || call.Name == "as_number" && (isBool || asNumber(value) == nil) {
		return nil, fmt.Errorf("%s cannot convert %s", call.Name, quote(text))
	}
	return value, nil
}
