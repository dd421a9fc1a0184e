package jinja

import (
	"fmt"

	"github.com/cockroachdb/apd/v3"
	"go.starlark.net/starlark"
)

// decimalDigits is the precision of Python's default context.
const decimalDigits = 28

// decimal is Python's Decimal: it keeps its scale, and its sums and products are exact.
type decimal struct{ *apd.Decimal }

// Decimal returns a finite number as a decimal with at least some places, or nil if text is not one.
func Decimal(text string, places int) starlark.Value {
	d, _, err := apd.NewFromString(text)
	if err != nil || d.Form != apd.Finite {
		return nil
	}
	if places > 0 && int32(-places) < d.Exponent {
		_, _ = apd.BaseContext.WithPrecision(uint32(len(text)+places)).Quantize(d, d, int32(-places)) // it only adds zeros
	}
	return decimal{d}
}

func (decimal) Type() string            { return "Decimal" }
func (decimal) Freeze()                 {}
func (d decimal) Truth() starlark.Bool  { return d.Sign() != 0 }
func (d decimal) Hash() (uint32, error) { return d.number().Hash() }

// Cmp lets a decimal be a key.
func (d decimal) Cmp(other starlark.Value, _ int) (int, error) {
	return d.Decimal.Cmp(other.(decimal).Decimal), nil
}

// number is what stands in for the decimal outside its own arithmetic.
func (d decimal) number() starlark.Value {
	var whole, fraction apd.Decimal
	if d.Modf(&whole, &fraction); fraction.IsZero() {
		if integer, ok := parseInteger(whole.Text('f'), 10); ok {
			return starlark.MakeBigInt(integer)
		}
	}
	f, _ := d.Float64() // one out of range gives an infinity
	return starlark.Float(f)
}

func decimalContext() *apd.Context {
	context := apd.BaseContext.WithPrecision(decimalDigits)
	context.Rounding = apd.RoundHalfEven
	return context
}

func asDecimal(v starlark.Value) *apd.Decimal {
	switch v := v.(type) {
	case decimal:
		return v.Decimal
	case starlark.Int:
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(v.BigInt()), 0)
	}
	return nil
}

// decimalArithmetic returns nil unless one operand is a decimal, and the other a decimal or an integer.
func decimalArithmetic(operator string, x, y starlark.Value) (starlark.Value, error) {
	if !is[decimal](x) && !is[decimal](y) {
		return nil, nil
	}
	a, b, context := asDecimal(x), asDecimal(y), decimalContext()
	if a == nil || b == nil {
		return nil, nil
	}
	compute := map[string]func(result, a, b *apd.Decimal) (apd.Condition, error){
		"+": context.Add, "-": context.Sub, "*": context.Mul, "/": context.Quo, "//": context.QuoInteger, "%": context.Rem, "**": context.Pow,
	}[operator]
	result := new(apd.Decimal)
	condition, err := compute(result, a, b)
	if err != nil {
		return nil, fmt.Errorf("cannot compute %s %s %s: %w", a, operator, b, err)
	}
	if ideal := a.Exponent - b.Exponent; operator == "/" && !condition.Inexact() { // Python drops the zeros that the operands do not ask for
		if result.Reduce(result); result.Exponent > ideal {
			_, err = context.Quantize(result, result, ideal)
		}
	}
	return decimal{result}, err
}

func (d decimal) rounded(places int) (starlark.Value, error) {
	result := new(apd.Decimal)
	if _, err := decimalContext().Quantize(result, d.Decimal, int32(-places)); err != nil {
		return nil, fmt.Errorf("cannot round %s to %d places: %w", d, places, err)
	}
	return decimal{result}, nil
}
