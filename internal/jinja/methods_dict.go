package jinja

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
)

// mappingMethod returns a method that dicts and host mappings share.
func mappingMethod(mapping starlark.Mapping, name string) method[starlark.Mapping] {
	_, iterable := mapping.(starlark.IterableMapping)
	switch {
	case name == "get":
		return mappingGet
	case iterable && (name == "keys" || name == "values" || name == "items"):
		return mappingView
	case iterable && name == "copy":
		return func(call Call, mapping starlark.Mapping) (starlark.Value, error) {
			dict := new(starlark.Dict)
			return dict, errors.Join(call.Unpack(), setEntries(dict, mapping))
		}
	}
	return nil
}

func mappingGet(call Call, mapping starlark.Mapping) (starlark.Value, error) {
	var key, fallback starlark.Value = nil, starlark.None
	if err := call.Unpack("key", &key, "default?", &fallback); err != nil {
		return nil, err
	}
	if err := checkKey(key); err != nil {
		return nil, err
	}
	if value, found, err := mapping.Get(key); found || err != nil {
		return value, err
	}
	return fallback, nil
}

func mappingView(call Call, mapping starlark.Mapping) (starlark.Value, error) {
	entries := mapping.(starlark.IterableMapping).Items()
	return &view{kind: "dict_" + call.Name, items: pick(0, len(entries), 1, func(i int) starlark.Value {
		switch call.Name {
		case "keys":
			return entries[i][0]
		case "values":
			return entries[i][1]
		}
		return entries[i]
	})}, call.Unpack()
}

func dictMethod(name string) method[*starlark.Dict] {
	switch name {
	case "update":
		return dictUpdate
	case "pop":
		return dictPop
	case "popitem":
		return dictPopItem
	case "setdefault":
		return dictSetDefault
	case "fromkeys":
		return dictFromKeys
	case "clear":
		return func(call Call, dict *starlark.Dict) (starlark.Value, error) {
			return starlark.None, errors.Join(call.Unpack(), dict.Clear())
		}
	}
	return nil
}

func setKey(dict *starlark.Dict, key, value starlark.Value) error {
	if err := checkKey(key); err != nil {
		return err
	}
	if dict.Len() >= maxItems {
		return errTooManyItems
	}
	return dict.SetKey(key, value)
}

// setEntries copies in a mapping or a sequence of pairs.
func setEntries(dict *starlark.Dict, source starlark.Value) error {
	if mapping, ok := source.(starlark.IterableMapping); ok {
		for _, entry := range mapping.Items() {
			if err := setKey(dict, entry[0], entry[1]); err != nil {
				return err
			}
		}
		return nil
	}
	pairs, err := Items(source)
	if err != nil {
		return err
	}
	for _, item := range pairs {
		pair, err := Items(item)
		if err != nil || len(pair) != 2 {
			return fmt.Errorf("a dict is made of pairs, not of %s", Repr(item))
		}
		if err := setKey(dict, pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func newDict(call Call) (*starlark.Dict, error) {
	dict := new(starlark.Dict)
	_, err := dictUpdate(call, dict)
	return dict, err
}

func dictUpdate(call Call, dict *starlark.Dict) (starlark.Value, error) {
	var source starlark.Value = starlark.Tuple(nil)
	if err := starlark.UnpackPositionalArgs(call.Name, call.Args, nil, 0, &source); err != nil {
		return nil, err
	}
	if err := setEntries(dict, source); err != nil {
		return nil, err
	}
	for _, pair := range call.Kwargs {
		if err := setKey(dict, pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return starlark.None, nil
}

func dictPop(call Call, dict *starlark.Dict) (starlark.Value, error) {
	var key, fallback starlark.Value
	if err := call.Unpack("key", &key, "default?", &fallback); err != nil {
		return nil, err
	}
	if err := checkKey(key); err != nil {
		return nil, err
	}
	if value, found, err := dict.Delete(key); found || err != nil {
		return value, err
	}
	if fallback == nil {
		return nil, fmt.Errorf("the dict has no key %s", Repr(key))
	}
	return fallback, nil
}

func dictPopItem(call Call, dict *starlark.Dict) (starlark.Value, error) {
	if dict.Len() == 0 {
		return nil, errors.New("cannot pop from an empty dict")
	}
	key := dict.Keys()[dict.Len()-1]
	value, _, err := dict.Delete(key)
	return starlark.Tuple{key, value}, errors.Join(call.Unpack(), err)
}

func dictSetDefault(call Call, dict *starlark.Dict) (starlark.Value, error) {
	var key starlark.Value
	if err := call.Unpack("key", &key, "default?", new(starlark.Value)); err != nil {
		return nil, err
	}
	value, err := mappingGet(call, dict)
	if err != nil {
		return nil, err
	}
	return value, setKey(dict, key, value)
}

func dictFromKeys(call Call, _ *starlark.Dict) (starlark.Value, error) {
	var keys Iterable
	var value starlark.Value = starlark.None
	err := call.Unpack("iterable", &keys, "value?", &value)
	dict := starlark.NewDict(len(keys))
	for i := 0; i < len(keys) && err == nil; i++ {
		err = setKey(dict, keys[i], value)
	}
	return dict, err
}
