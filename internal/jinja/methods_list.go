package jinja

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
)

// sequenceMethod returns a method that lists, tuples and host sequences share.
func sequenceMethod(name string) method[starlark.Indexable] {
	switch name {
	case "index":
		return sequenceIndex
	case "count":
		return sequenceCount
	}
	return nil
}

func sequenceIndex(call Call, sequence starlark.Indexable) (starlark.Value, error) {
	var item starlark.Value
	var start, stop starlark.Value = starlark.None, starlark.None
	if err := call.Unpack("value", &item, "start?", &start, "stop?", &stop); err != nil {
		return nil, err
	}
	from, to, err := sliceBounds(start, stop, 1, sequence.Len())
	if err != nil {
		return nil, err
	}
	at, err := new(walk).indexOf(starlark.Tuple(pick(from, to, 1, sequence.Index)), item)
	if at < 0 {
		return nil, fmt.Errorf("%s is not in the %s", Repr(item), typeName(sequence))
	}
	return starlark.MakeInt(from + at), err
}

func sequenceCount(call Call, sequence starlark.Indexable) (starlark.Value, error) {
	var item starlark.Value
	if err := call.Unpack("value", &item); err != nil {
		return nil, err
	}
	var w walk
	count := 0
	for i := range sequence.Len() {
		same, err := w.equal(sequence.Index(i), item)
		if err != nil {
			return nil, err
		}
		if same {
			count++
		}
	}
	return starlark.MakeInt(count), nil
}

func listMethod(name string) method[*starlark.List] {
	switch name {
	case "append":
		return listAppend
	case "extend":
		return listExtend
	case "pop":
		return listPop
	case "insert":
		return rewritingList(listInsert)
	case "remove":
		return rewritingList(listRemove)
	case "sort":
		return rewritingList(listSort)
	case "reverse":
		return rewritingList(func(call Call, items []starlark.Value) ([]starlark.Value, error) {
			slices.Reverse(items)
			return items, call.Unpack()
		})
	case "clear":
		return rewritingList(func(call Call, _ []starlark.Value) ([]starlark.Value, error) { return nil, call.Unpack() })
	case "copy":
		return func(call Call, list *starlark.List) (starlark.Value, error) {
			return list.Slice(0, list.Len(), 1), call.Unpack()
		}
	}
	return nil
}

func appendAll(list *starlark.List, items ...starlark.Value) error {
	if list.Len()+len(items) > maxItems {
		return errTooManyItems
	}
	for _, item := range items {
		if err := list.Append(item); err != nil {
			return err
		}
	}
	return nil
}

func listAppend(call Call, list *starlark.List) (starlark.Value, error) {
	var item starlark.Value
	if err := call.Unpack("object", &item); err != nil {
		return nil, err
	}
	return starlark.None, appendAll(list, item)
}

func listExtend(call Call, list *starlark.List) (starlark.Value, error) {
	var items Iterable
	if err := call.Unpack("iterable", &items); err != nil {
		return nil, err
	}
	return starlark.None, appendAll(list, items...)
}

// listPop is Starlark's, which alone can shorten a list without copying it.
func listPop(call Call, list *starlark.List) (starlark.Value, error) {
	if list.Len() == 0 {
		return nil, errors.New("cannot pop from an empty list")
	}
	pop, err := list.Attr("pop")
	if err != nil {
		return nil, err
	}
	return Invoke(call.Thread, pop, call.Args, call.Kwargs)
}

// rewritingList makes a method of a function from a list's items to its new ones.
func rewritingList(rewrite func(Call, []starlark.Value) ([]starlark.Value, error)) method[*starlark.List] {
	return func(call Call, list *starlark.List) (starlark.Value, error) {
		if err := rendererOf(call.Thread).account(list); err != nil {
			return nil, err
		}
		items, err := rewrite(call, pick(0, list.Len(), 1, list.Index))
		if err != nil {
			return nil, err
		}
		if err := list.Clear(); err != nil {
			return nil, err
		}
		return starlark.None, appendAll(list, items...)
	}
}

func listInsert(call Call, items []starlark.Value) ([]starlark.Value, error) {
	var index, item starlark.Value
	if err := call.Unpack("index", &index, "object", &item); err != nil {
		return nil, err
	}
	at, _, err := sliceBounds(index, starlark.None, 1, len(items))
	return slices.Insert(items, at, item), err
}

func listRemove(call Call, items []starlark.Value) ([]starlark.Value, error) {
	found, err := sequenceIndex(call, starlark.NewList(items))
	if err != nil {
		return nil, err
	}
	at, _ := asIndex(found)
	return slices.Delete(items, at, at+1), nil
}

func listSort(call Call, items []starlark.Value) ([]starlark.Value, error) {
	var key starlark.Value
	var reverse Flag
	if err := call.Unpack("key??", &key, "reverse?", &reverse); err != nil {
		return nil, err
	}
	return items, sortBy(items, func(item starlark.Value) (starlark.Value, error) {
		if key == nil {
			return item, nil
		}
		return Invoke(call.Thread, key, starlark.Tuple{item}, nil)
	}, reverse)
}
