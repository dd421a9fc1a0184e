package jinja

import (
	"fmt"

	"go.starlark.net/starlark"
)

// testFilter returns the test of "value is name" as a filter. Like a filter, an unknown one fails only when it runs.
func testFilter(name string) Filter {
	if found := findTest(name); found != nil {
		return found
	}
	return func(Call, starlark.Value) (starlark.Value, error) {
		return nil, fmt.Errorf("there is no test named '%s'", name)
	}
}

func findTest(name string) Filter {
	if holds := kindTest(name); holds != nil {
		return func(call Call, v starlark.Value) (starlark.Value, error) {
			return starlark.Bool(holds(v)), call.Unpack()
		}
	}
	if operator := comparisonOperator(name); operator != "" {
		return binaryTest(func(x, y starlark.Value) (bool, error) { return compare(operator, x, y) })
	}
	switch name {
	case "sameas":
		return binaryTest(func(x, y starlark.Value) (bool, error) { return identical(x, y), nil })
	case "divisibleby":
		return binaryTest(func(x, y starlark.Value) (bool, error) { return leavesRemainder(x, y, 0) })
	case "even":
		return parityTest(0)
	case "odd":
		return parityTest(1)
	case "filter":
		return func(call Call, v starlark.Value) (starlark.Value, error) {
			return starlark.Bool(rendererOf(call.Thread).env.findFilter(Str(v)) != nil), call.Unpack()
		}
	case "test":
		return func(call Call, v starlark.Value) (starlark.Value, error) {
			return starlark.Bool(findTest(Str(v)) != nil), call.Unpack()
		}
	}
	return nil
}

func kindTest(name string) func(starlark.Value) bool {
	switch name {
	case "defined":
		return func(v starlark.Value) bool { return !IsUndefined(v) }
	case "undefined":
		return IsUndefined
	case "none", "true", "false":
		return func(v starlark.Value) bool { return v == keywordValue(name) }
	case "boolean":
		return is[starlark.Bool]
	case "integer":
		return is[starlark.Int]
	case "float":
		return is[starlark.Float]
	case "number":
		return func(v starlark.Value) bool { return asNumber(v) != nil }
	case "string":
		return is[starlark.String]
	case "mapping":
		return func(v starlark.Value) bool { return is[starlark.Mapping](v) && !is[starlark.Indexable](v) }
	case "iterable":
		return func(v starlark.Value) bool { return is[starlark.Iterable](v) || is[starlark.Indexable](v) }
	case "sequence":
		return func(v starlark.Value) bool {
			return is[starlark.Indexable](v) || is[starlark.IterableMapping](v) || IsUndefined(v)
		}
	case "callable":
		return func(v starlark.Value) bool { return is[starlark.Callable](v) || IsUndefined(v) }
	case "lower", "upper":
		return func(v starlark.Value) bool { return textPredicate("is" + name)(Str(v)) }
	}
	return nil
}

func is[T any](v starlark.Value) bool {
	_, ok := v.(T)
	return ok
}

func comparisonOperator(test string) string {
	switch test {
	case "==", "!=", "<", "<=", ">", ">=", "in":
		return test
	case "eq", "equalto":
		return "=="
	case "ne":
		return "!="
	case "lt", "lessthan":
		return "<"
	case "le":
		return "<="
	case "gt", "greaterthan":
		return ">"
	case "ge":
		return ">="
	}
	return ""
}

func binaryTest(holds func(x, y starlark.Value) (bool, error)) Filter {
	return func(call Call, v starlark.Value) (starlark.Value, error) {
		var other starlark.Value
		if err := call.Unpack("other", &other); err != nil {
			return nil, err
		}
		verdict, err := holds(v, other)
		return starlark.Bool(verdict), err
	}
}

func parityTest(remainder int) Filter {
	return func(call Call, v starlark.Value) (starlark.Value, error) {
		if err := call.Unpack(); err != nil {
			return nil, err
		}
		verdict, err := leavesRemainder(v, starlark.MakeInt(2), remainder)
		return starlark.Bool(verdict), err
	}
}

func leavesRemainder(dividend, divisor starlark.Value, wanted int) (bool, error) {
	remainder, err := Arithmetic("%", dividend, divisor)
	if err != nil {
		return false, err
	}
	return Equal(remainder, starlark.MakeInt(wanted))
}
