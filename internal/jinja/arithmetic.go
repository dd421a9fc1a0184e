package jinja

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Arithmetic computes x operator y as a template does, for + - * / // % ** and ~.
func Arithmetic(operator string, x, y starlark.Value) (starlark.Value, error) {
	if operator == "~" {
		return join("", starlark.Tuple{x, y})
	}
	if result, err := decimalArithmetic(operator, x, y); result != nil || err != nil {
		return result, err
	}
	if a, b := asNumber(x), asNumber(y); a != nil && b != nil {
		return numberArithmetic(operator, a, b)
	}
	result, err := collectionArithmetic(operator, x, y)
	if host, ok := x.(starlark.HasBinary); ok && result == nil && err == nil {
		result, err = host.Binary(starlarkOperator(operator), y, starlark.Left)
	}
	if host, ok := y.(starlark.HasBinary); ok && result == nil && err == nil {
		result, err = host.Binary(starlarkOperator(operator), x, starlark.Right)
	}
	if result == nil && err == nil {
		err = undefinedOr(fmt.Errorf("cannot apply %s to '%s' and '%s'", operator, typeName(x), typeName(y)), x, y)
	}
	return result, err
}

func starlarkOperator(operator string) syntax.Token {
	switch operator {
	case "+":
		return syntax.PLUS
	case "-":
		return syntax.MINUS
	case "*":
		return syntax.STAR
	case "/":
		return syntax.SLASH
	case "//":
		return syntax.SLASHSLASH
	case "%":
		return syntax.PERCENT
	}
	return syntax.STARSTAR
}

// asNumber returns an Int or a Float, counting a bool as an integer, or else nil.
func asNumber(v starlark.Value) starlark.Value {
	switch b := v.(type) {
	case starlark.Int, starlark.Float:
		return v
	case decimal:
		return b.number()
	case starlark.Bool:
		if b {
			return starlark.MakeInt(1)
		}
		return starlark.MakeInt(0)
	}
	return nil
}

func numberArithmetic(operator string, x, y starlark.Value) (starlark.Value, error) {
	if operator == "**" {
		return power(x, y)
	}
	if (operator[0] == '/' || operator == "%") && !bool(y.Truth()) {
		return nil, errDivisionByZero
	}
	result, err := starlark.Binary(starlarkOperator(operator), x, y)
	if product, ok := result.(starlark.Int); ok && operator == "*" {
		if _, small := product.Int64(); !small && product.BigInt().BitLen() > maxIntegerBits {
			return nil, errIntegerTooLarge
		}
	}
	return result, err
}

func power(x, y starlark.Value) (starlark.Value, error) {
	base, baseIsInt := x.(starlark.Int)
	if exponent, ok := y.(starlark.Int); ok && baseIsInt && exponent.Sign() >= 0 {
		if float64(base.BigInt().BitLen()-1)*float64(exponent.Float()) > maxIntegerBits {
			return nil, errIntegerTooLarge
		}
		return starlark.MakeBigInt(new(big.Int).Exp(base.BigInt(), exponent.BigInt(), nil)), nil
	}
	a, _ := starlark.AsFloat(x)
	b, _ := starlark.AsFloat(y)
	switch {
	case a == 0 && b < 0:
		return nil, errDivisionByZero
	case a < 0 && b != math.Trunc(b):
		return nil, errors.New("a negative number has no real fractional power")
	}
	return starlark.Float(math.Pow(a, b)), nil
}

// collectionArithmetic returns nil where the operator means nothing for the operands.
func collectionArithmetic(operator string, x, y starlark.Value) (starlark.Value, error) {
	switch operator {
	case "+":
		switch x.(type) {
		case starlark.String, starlark.Tuple, *starlark.List:
			if x.Type() == y.Type() {
				return starlark.Binary(syntax.PLUS, x, y)
			}
		}
	case "-":
		if isSetLike(x) && isSetLike(y) {
			return combineSets(x, starlark.Tuple{y}, (*starlark.Set).Difference)
		}
	case "*":
		if count, ok := asIndex(y); ok {
			return repeat(x, max(count, 0))
		}
		if count, ok := asIndex(x); ok {
			return repeat(y, max(count, 0))
		}
	case "%":
		if format, ok := x.(starlark.String); ok {
			return formatPercent(string(format), y)
		}
	}
	return nil, nil
}

func repeat(v starlark.Value, count int) (starlark.Value, error) {
	switch v := v.(type) {
	case starlark.String:
		if !fitsText(len(v), count) {
			return nil, errTextTooLong
		}
		return starlark.String(strings.Repeat(string(v), count)), nil
	case starlark.Tuple, *starlark.List:
		items, _ := Items(v) // both types are iterable
		if len(items)*count > maxItems {
			return nil, errTooManyItems
		}
		if items = slices.Repeat(items, count); v.Type() == "list" {
			return starlark.NewList(items), nil
		}
		return starlark.Tuple(items), nil
	}
	return nil, nil
}

func join(separator string, items []starlark.Value) (starlark.Value, error) {
	texts, size := make([]string, len(items)), 0
	for i, item := range items {
		var err error
		if texts[i], err = toText(item); err != nil {
			return nil, err
		}
		if size += len(texts[i]) + len(separator); size > maxTextBytes {
			return nil, errTextTooLong
		}
	}
	return starlark.String(strings.Join(texts, separator)), nil
}

func applySign(operator string, v starlark.Value) (starlark.Value, error) {
	if is[decimal](v) {
		return decimalArithmetic(operator, starlark.MakeInt(0), v)
	}
	if number := asNumber(v); number != nil {
		v = number
	}
	result, err := starlark.Unary(starlarkOperator(operator), v)
	if err != nil {
		return nil, undefinedOr(fmt.Errorf("cannot apply %s to '%s'", operator, typeName(v)), v)
	}
	return result, nil
}
