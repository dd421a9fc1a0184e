package jinja

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"
)

// filter never returns nil: as in Jinja, a filter that does not exist may stand in a branch that does not run.
func (env *Environment) filter(name string) Filter {
	if found := env.findFilter(name); found != nil {
		return found
	}
	return func(Call, starlark.Value) (starlark.Value, error) {
		return nil, fmt.Errorf("there is no filter named '%s'", name)
	}
}

func (env *Environment) findFilter(name string) Filter {
	if found, ok := env.Filters[name]; ok {
		return found
	}
	switch name {
	case "default", "d":
		return defaultFilter
	case "attr":
		return attrFilter
	case "length", "count":
		return lengthFilter
	case "tojson":
		return toJSONFilter
	case "abs":
		return absFilter
	case "int":
		return intFilter
	case "float":
		return floatFilter
	case "round":
		return roundFilter
	case "filesizeformat":
		return fileSizeFilter
	case "dictsort":
		return dictSortFilter
	case "items":
		return itemsFilter
	case "reverse":
		return reverseFilter
	case "urlencode":
		return urlEncodeFilter
	case "pprint":
		return prettyPrintFilter
	}
	if apply := textFilter(name); apply != nil {
		return converting(toText, apply)
	}
	if apply := sequenceFilter(name); apply != nil {
		return converting(Items, apply)
	}
	return nil
}

// converting makes a filter of a function that wants its input as text or as items.
func converting[T any](convert func(starlark.Value) (T, error), apply method[T]) Filter {
	return func(call Call, v starlark.Value) (starlark.Value, error) {
		if v == starlark.None && skipsFalseInput(call.Name) {
			v = starlark.Tuple(nil)
		}
		if err := rendererOf(call.Thread).account(v); err != nil {
			return nil, err
		}
		input, err := convert(v)
		if err != nil {
			return nil, err
		}
		return apply(call, input)
	}
}

// skipsFalseInput names the filters for which None is an empty sequence.
func skipsFalseInput(name string) bool {
	return name == "map" || strings.HasPrefix(name, "select") || strings.HasPrefix(name, "reject")
}

func defaultFilter(call Call, v starlark.Value) (starlark.Value, error) {
	var fallback starlark.Value = starlark.String("")
	var ifFalse Flag
	err := call.Unpack("default_value?", &fallback, "boolean?", &ifFalse)
	if IsUndefined(v) || bool(ifFalse) && !bool(v.Truth()) {
		return fallback, err
	}
	return v, err
}

func attrFilter(call Call, v starlark.Value) (starlark.Value, error) {
	var name string
	if err := call.Unpack("name", &name); err != nil {
		return nil, err
	}
	if undefined, ok := v.(*Undefined); ok {
		return undefined.use()
	}
	if value, err := findAttribute(v, name); value != nil || err != nil {
		return value, err
	}
	return rendererOf(call.Thread).undefined(name, typeName(v)), nil
}

func lengthFilter(call Call, v starlark.Value) (starlark.Value, error) {
	if err := call.Unpack(); err != nil {
		return nil, err
	}
	length, err := Length(v)
	return starlark.MakeInt(length), err
}
