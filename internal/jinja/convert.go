package jinja

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"
)

// FromGo converts plain Go data. A map is sorted by key, and Starlark values pass through. A time becomes its text,
// as does a value of any type that has no counterpart.
func FromGo(data any) starlark.Value {
	switch data := data.(type) {
	case nil:
		return starlark.None
	case starlark.Value:
		return data
	case string:
		return starlark.String(data)
	case []byte:
		return starlark.String(data)
	case *big.Int:
		return starlark.MakeBigInt(data)
	case time.Time:
		return starlark.String(data.Format(time.RFC3339Nano))
	case json.Number:
		if number, ok := ParseLiteral(string(data)); ok {
			return number
		}
	}
	return fromReflected(reflect.ValueOf(data))
}

func fromReflected(v reflect.Value) starlark.Value {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return starlark.Bool(v.Bool())
	case v.CanInt():
		return starlark.MakeInt64(v.Int())
	case v.CanUint():
		return starlark.MakeUint64(v.Uint())
	case v.CanFloat():
		return starlark.Float(v.Float())
	case kind == reflect.Slice || kind == reflect.Array:
		return starlark.NewList(pick(0, v.Len(), 1, func(i int) starlark.Value { return FromGo(v.Index(i).Interface()) }))
	case kind == reflect.Map:
		return dictFromGo(v)
	case kind == reflect.Pointer && v.IsNil():
		return starlark.None
	case kind == reflect.Pointer && v.Elem().Kind() != reflect.Struct:
		return FromGo(v.Elem().Interface())
	}
	return starlark.String(fmt.Sprint(v.Interface()))
}

func dictFromGo(entries reflect.Value) *starlark.Dict {
	keys := entries.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	dict := starlark.NewDict(len(keys))
	for _, goKey := range keys {
		key := FromGo(goKey.Interface())
		if checkKey(key) != nil {
			key = starlark.String(Str(key))
		}
		_ = dict.SetKey(key, FromGo(entries.MapIndex(goKey).Interface())) // the dict is new and the key hashable
	}
	return dict
}
