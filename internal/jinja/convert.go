package jinja

import (
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"go.starlark.net/starlark"
)

// FromGo converts data as YAML and JSON decoders give it. A yaml.MapSlice keeps its order, and a Go map is sorted by
// key. Starlark values pass through. A time becomes its text, as does a value of any type that has no counterpart.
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
	case yaml.MapSlice:
		return dictFromGo(data)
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
		entries := make(yaml.MapSlice, 0, v.Len())
		for key, value := range v.Seq2() {
			entries = append(entries, yaml.MapItem{Key: key.Interface(), Value: value.Interface()})
		}
		slices.SortFunc(entries, func(a, b yaml.MapItem) int { return strings.Compare(fmt.Sprint(a.Key), fmt.Sprint(b.Key)) })
		return dictFromGo(entries)
	case kind == reflect.Pointer && v.IsNil():
		return starlark.None
	case kind == reflect.Pointer && v.Elem().Kind() != reflect.Struct:
		return FromGo(v.Elem().Interface())
	}
	return starlark.String(fmt.Sprint(v.Interface()))
}

func dictFromGo(entries yaml.MapSlice) *starlark.Dict {
	dict := starlark.NewDict(len(entries))
	for _, entry := range entries {
		key := FromGo(entry.Key)
		if checkKey(key) != nil {
			key = starlark.String(Str(key))
		}
		_ = dict.SetKey(key, FromGo(entry.Value)) // the dict is new and the key hashable
	}
	return dict
}

// ToGo converts a value to nil, bool, int64, *big.Int, float64, string, []any or map[string]any.
// An undefined value becomes nil, and a host value that is not a mapping stays as it is.
func ToGo(v starlark.Value) (any, error) { return new(goConverter).convert(v) }

// ToOrderedGo is ToGo with a yaml.MapSlice for each mapping, so that keys keep their order and type.
func ToOrderedGo(v starlark.Value) (any, error) { return (&goConverter{ordered: true}).convert(v) }

type goConverter struct {
	walk
	ordered bool
}

func (c *goConverter) convert(v starlark.Value) (any, error) {
	defer c.leave()
	if err := c.enter(); err != nil {
		return nil, err
	}
	switch v := v.(type) {
	case nil, starlark.NoneType, *Undefined:
		return nil, nil
	case starlark.Bool:
		return bool(v), nil
	case starlark.Int:
		if small, ok := v.Int64(); ok {
			return small, nil
		}
		return v.BigInt(), nil
	case starlark.Float:
		return float64(v), nil
	case starlark.String:
		return string(v), nil
	case starlark.IterableMapping:
		return c.convertMapping(v.Items())
	case starlark.Tuple, *starlark.List, *starlark.Set, *view, *iterator, *rangeValue, *group:
		items, err := Items(v)
		converted := make([]any, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			converted[i], err = c.convert(items[i])
		}
		return converted, err
	}
	return v, nil
}

func (c *goConverter) convertMapping(entries []starlark.Tuple) (_ any, err error) {
	ordered := make(yaml.MapSlice, len(entries))
	for i, entry := range entries {
		if ordered[i].Key, err = c.convert(entry[0]); err != nil {
			return nil, err
		}
		if ordered[i].Value, err = c.convert(entry[1]); err != nil {
			return nil, err
		}
	}
	if c.ordered {
		return ordered, nil
	}
	plain := make(map[string]any, len(entries))
	for i, entry := range entries {
		plain[Str(entry[0])] = ordered[i].Value
	}
	return plain, nil
}
