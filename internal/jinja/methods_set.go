package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// NewSet makes a set of the items of an iterable. It keeps them in the order of their first appearance.
func NewSet(iterable starlark.Value) (*starlark.Set, error) {
	items, err := Items(iterable)
	set := starlark.NewSet(len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		if err = checkKey(items[i]); err == nil {
			err = set.Insert(items[i])
		}
	}
	return set, err
}

func isSetLike(v starlark.Value) bool { return v.Type() == "set" || v.Type() == "dict_keys" }

type setOperation func(*starlark.Set, starlark.Iterator) (starlark.Value, error)

func setMethod(name string) method[*starlark.Set] {
	switch name {
	case "add", "discard", "remove":
		return setEdit
	case "issubset", "issuperset", "isdisjoint":
		return setRelation
	case "pop":
		return setPop
	case "clear":
		return func(call Call, set *starlark.Set) (starlark.Value, error) {
			return starlark.None, errors.Join(call.Unpack(), set.Clear())
		}
	case "union", "update", "copy":
		return combiningSets((*starlark.Set).Union)
	case "intersection", "intersection_update":
		return combiningSets((*starlark.Set).Intersection)
	case "difference", "difference_update":
		return combiningSets((*starlark.Set).Difference)
	case "symmetric_difference", "symmetric_difference_update":
		return combiningSets((*starlark.Set).SymmetricDifference)
	}
	return nil
}

func combineSets(first starlark.Value, others starlark.Tuple, operation setOperation) (*starlark.Set, error) {
	result, err := NewSet(first)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		operand, err := NewSet(other)
		if err != nil {
			return nil, err
		}
		combined, err := operation(result, operand.Iterate())
		if err != nil {
			return nil, err
		}
		result = combined.(*starlark.Set)
	}
	return result, nil
}

// combiningSets makes a method that returns the result, or stores it if the method is an update.
func combiningSets(operation setOperation) method[*starlark.Set] {
	return func(call Call, set *starlark.Set) (starlark.Value, error) {
		result, err := combineSets(set, call.Args, operation)
		if err != nil || !strings.HasSuffix(call.Name, "update") {
			return result, err
		}
		if err := set.Clear(); err != nil {
			return nil, err
		}
		return starlark.None, set.InsertAll(result.Iterate())
	}
}

func setEdit(call Call, set *starlark.Set) (starlark.Value, error) {
	var item starlark.Value
	if err := call.Unpack("element", &item); err != nil {
		return nil, err
	}
	if err := checkKey(item); err != nil {
		return nil, err
	}
	if call.Name == "add" {
		return starlark.None, set.Insert(item)
	}
	found, err := set.Delete(item)
	if err == nil && !found && call.Name == "remove" {
		err = fmt.Errorf("%s is not in the set", Repr(item))
	}
	return starlark.None, err
}

func setRelation(call Call, set *starlark.Set) (starlark.Value, error) {
	var items Iterable
	if err := call.Unpack("other", &items); err != nil {
		return nil, err
	}
	other, err := NewSet(starlark.Tuple(items))
	if err != nil {
		return nil, err
	}
	shared, err := combineSets(set, starlark.Tuple{other}, (*starlark.Set).Intersection)
	if err != nil {
		return nil, err
	}
	switch call.Name {
	case "issubset":
		return starlark.Bool(shared.Len() == set.Len()), nil
	case "issuperset":
		return starlark.Bool(shared.Len() == other.Len()), nil
	}
	return starlark.Bool(shared.Len() == 0), nil
}

func setPop(call Call, set *starlark.Set) (starlark.Value, error) {
	if set.Len() == 0 {
		return nil, errors.New("cannot pop from an empty set")
	}
	first := slices.Collect(set.Elements())[0]
	_, err := set.Delete(first)
	return first, errors.Join(call.Unpack(), err)
}
