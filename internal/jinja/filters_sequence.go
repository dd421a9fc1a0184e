package jinja

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

// sequenceFilter returns a filter that works on the items of its input, and may overwrite them.
func sequenceFilter(name string) method[[]starlark.Value] {
	switch name {
	case "list":
		return func(call Call, items []starlark.Value) (starlark.Value, error) {
			return starlark.NewList(items), call.Unpack()
		}
	case "first", "last", "random":
		return oneItemFilter
	case "join":
		return joinFilter
	case "sum":
		return sumFilter
	case "map":
		return mapFilter
	case "select", "reject", "selectattr", "rejectattr":
		return selectFilter
	case "batch":
		return batchFilter
	case "slice":
		return sliceFilter
	case "sort":
		return sortFilter
	case "min", "max":
		return extremeFilter
	case "unique":
		return uniqueFilter
	case "groupby":
		return groupByFilter
	}
	return nil
}

// selector picks from an item what a filter's attribute argument names, such as 'owner.name' or 0.
type selector struct {
	attribute starlark.Value // nil for the item itself
	fallback  starlark.Value // for an attribute that is undefined; may be nil
	foldCase  bool
}

func (s selector) from(call Call, item starlark.Value) (_ starlark.Value, err error) {
	r := rendererOf(call.Thread)
	if path, ok := s.attribute.(starlark.String); ok {
		item, err = r.follow(item, strings.Split(string(path), "."))
	} else if s.attribute != nil {
		item, err = r.item(item, s.attribute)
	}
	if _, missing := errors.AsType[*UndefinedError](err); s.fallback != nil && (missing || IsUndefined(item)) {
		item, err = s.fallback, nil
	}
	if text, ok := item.(starlark.String); ok && s.foldCase {
		item = starlark.String(strings.ToLower(string(text)))
	}
	return item, err
}

func (s selector) fromAll(call Call, items []starlark.Value) (selected []starlark.Value, err error) {
	selected = make([]starlark.Value, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		selected[i], err = s.from(call, items[i])
	}
	return selected, err
}

func noItem(call Call) starlark.Value {
	return rendererOf(call.Thread).undefined(call.Name, "empty sequence")
}

func oneItemFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	switch err := call.Unpack(); {
	case len(items) == 0:
		return noItem(call), err
	case call.Name == "first":
		return items[0], err
	case call.Name == "last":
		return items[len(items)-1], err
	default:
		return items[rand.IntN(len(items))], err
	}
}

func joinFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	var separator starlark.Value = starlark.String("")
	var by selector
	if err := call.Unpack("d?", &separator, "attribute??", &by.attribute); err != nil {
		return nil, err
	}
	items, err := by.fromAll(call, items)
	if err != nil {
		return nil, err
	}
	return join(Str(separator), items)
}

func sumFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	var total starlark.Value = starlark.MakeInt(0)
	var by selector
	if err := call.Unpack("attribute??", &by.attribute, "start?", &total); err != nil {
		return nil, err
	}
	r := rendererOf(call.Thread)
	items, err := by.fromAll(call, items)
	for i := 0; i < len(items) && err == nil; i++ {
		if total, err = Arithmetic("+", total, items[i]); err == nil {
			err = r.account(total)
		}
	}
	return total, err
}

// shift takes the first argument as the name of a filter or test, and leaves the others for that one.
func (c Call) shift() Call {
	c.Name, c.Args = Str(c.Args[0]), c.Args[1:]
	return c
}

func mapFilter(call Call, items []starlark.Value) (_ starlark.Value, err error) {
	if len(call.Args) == 0 {
		var by selector
		if err := call.Unpack("attribute", &by.attribute, "default??", &by.fallback); err != nil {
			return nil, err
		}
		items, err = by.fromAll(call, items)
		return NewIterator(items), err
	}
	r, inner := rendererOf(call.Thread), call.shift()
	defer r.leaveFunction()
	apply, err := r.env.filter(inner.Name), r.enterFunction()
	for i := 0; i < len(items) && err == nil; i++ {
		if items[i], err = apply(inner, items[i]); err == nil {
			err = r.account(items[i])
		}
	}
	return NewIterator(items), err
}

func selectFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	var by selector
	if strings.HasSuffix(call.Name, "attr") {
		if len(call.Args) == 0 {
			return nil, fmt.Errorf("%s needs the name of an attribute", call.Name)
		}
		by.attribute, call.Args = call.Args[0], call.Args[1:]
	}
	wanted := starlark.Bool(strings.HasPrefix(call.Name, "select"))
	verdicts, err := by.fromAll(call, items)
	if len(call.Args) > 0 {
		inner := call.shift()
		test := testFilter(inner.Name)
		for i := 0; i < len(items) && err == nil; i++ {
			verdicts[i], err = test(inner, verdicts[i])
		}
	}
	if err != nil {
		return nil, err
	}
	kept := items[:0]
	for i, item := range items {
		if verdicts[i].Truth() == wanted {
			kept = append(kept, item)
		}
	}
	return NewIterator(kept), nil
}

func unpackCountAndFiller(call Call, countName string) (count int, filler starlark.Value, err error) {
	if err = call.Unpack(countName, &count, "fill_with??", &filler); err == nil && (count < 1 || count > maxItems) {
		err = fmt.Errorf("%s's %s must be between 1 and %d", call.Name, countName, maxItems)
	}
	return count, filler, err
}

func batchFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	size, filler, err := unpackCountAndFiller(call, "linecount")
	if err != nil {
		return nil, err
	}
	var batches []starlark.Value
	for batch := range slices.Chunk(items, size) {
		for filler != nil && len(batch) < size {
			batch = append(batch, filler)
		}
		batches = append(batches, starlark.NewList(batch))
	}
	return NewIterator(batches), nil
}

func sliceFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	count, filler, err := unpackCountAndFiller(call, "slices")
	if err != nil {
		return nil, err
	}
	columns, size, longer := make([]starlark.Value, count), len(items)/count, len(items)%count
	for i := range columns {
		start, end := i*size+min(i, longer), (i+1)*size+min(i+1, longer)
		column := items[start:end:end]
		if filler != nil && i >= longer {
			column = append(column, filler)
		}
		columns[i] = starlark.NewList(column)
	}
	return NewIterator(columns), nil
}

func reverseFilter(call Call, v starlark.Value) (starlark.Value, error) {
	if text, ok := v.(starlark.String); ok {
		return starlark.String(reverseText(string(text))), call.Unpack()
	}
	items, err := Items(v)
	slices.Reverse(items)
	if _, ok := v.(*iterator); ok { // Jinja has to make a list to reverse a generator
		return starlark.NewList(items), call.Unpack()
	}
	return NewIterator(items), errors.Join(call.Unpack(), err)
}

func itemsFilter(call Call, v starlark.Value) (starlark.Value, error) {
	if mapping, ok := v.(starlark.IterableMapping); ok {
		return NewIterator(entryTuples(mapping)), call.Unpack()
	}
	if IsUndefined(v) {
		return NewIterator(nil), call.Unpack()
	}
	return nil, fmt.Errorf("items takes a mapping, not %s", typeName(v))
}

func entryTuples(mapping starlark.IterableMapping) starlark.Tuple {
	entries := mapping.Items()
	return pick(0, len(entries), 1, func(i int) starlark.Value { return entries[i] })
}
