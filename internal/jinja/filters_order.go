package jinja

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
)

func sortFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	var reverse, caseSensitive Flag
	var attribute starlark.Value
	if err := call.Unpack("reverse?", &reverse, "case_sensitive?", &caseSensitive, "attribute??", &attribute); err != nil {
		return nil, err
	}
	attributes := []starlark.Value{attribute}
	if names, ok := attribute.(starlark.String); ok {
		attributes = stringValues(strings.Split(string(names), ","))
	}
	err := sortBy(items, func(item starlark.Value) (_ starlark.Value, err error) {
		key := make(starlark.Tuple, len(attributes))
		for i := 0; i < len(key) && err == nil; i++ {
			key[i], err = selector{attribute: attributes[i], foldCase: !bool(caseSensitive)}.from(call, item)
		}
		return key, err
	}, reverse)
	return starlark.NewList(items), err
}

func (s selector) sort(call Call, items []starlark.Value, reverse Flag) error {
	return sortBy(items, func(item starlark.Value) (starlark.Value, error) { return s.from(call, item) }, reverse)
}

func dictSortFilter(call Call, v starlark.Value) (starlark.Value, error) {
	var caseSensitive, reverse Flag
	part := "key"
	if err := call.Unpack("case_sensitive?", &caseSensitive, "by?", &part, "reverse?", &reverse); err != nil {
		return nil, err
	}
	mapping, ok := v.(starlark.IterableMapping)
	if !ok {
		return nil, undefinedOr(fmt.Errorf("dictsort takes a mapping, not %s", typeName(v)), v)
	}
	index := slices.Index([]string{"key", "value"}, part)
	if index < 0 {
		return nil, errors.New("dictsort sorts by 'key' or by 'value'")
	}
	entries := entryTuples(mapping)
	err := selector{attribute: starlark.MakeInt(index), foldCase: !bool(caseSensitive)}.sort(call, entries, reverse)
	return starlark.NewList(entries), err
}

func sortEntries(entries []starlark.Tuple) (err error) {
	slices.SortStableFunc(entries, func(a, b starlark.Tuple) (order int) {
		if err == nil {
			order, err = new(walk).order(a[0], b[0])
		}
		return order
	})
	return err
}

// comparisonKeys unpacks (case_sensitive, attribute) and gives each item's key.
func comparisonKeys(call Call, items []starlark.Value) ([]starlark.Value, error) {
	var caseSensitive Flag
	var by selector
	if err := call.Unpack("case_sensitive?", &caseSensitive, "attribute??", &by.attribute); err != nil {
		return nil, err
	}
	by.foldCase = !bool(caseSensitive)
	return by.fromAll(call, items)
}

func extremeFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	keys, err := comparisonKeys(call, items)
	if err != nil || len(items) == 0 {
		return noItem(call), err
	}
	best, operator := 0, "<"
	if call.Name == "max" {
		operator = ">"
	}
	for i := 1; i < len(keys); i++ {
		better, err := compare(operator, keys[i], keys[best])
		if err != nil {
			return nil, err
		}
		if better {
			best = i
		}
	}
	return items[best], nil
}

func uniqueFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	keys, err := comparisonKeys(call, items)
	if err != nil {
		return nil, err
	}
	seen, kept := starlark.NewDict(len(items)), items[:0]
	for i, key := range keys {
		if err := setKey(seen, key, starlark.None); err != nil {
			return nil, err
		}
		if seen.Len() > len(kept) {
			kept = append(kept, items[i])
		}
	}
	return NewIterator(kept), nil
}

// group is the pair (grouper, list), whose parts also go by those names.
type group struct{ starlark.Tuple }

func (g *group) Type() string        { return "group" }
func (g *group) AttrNames() []string { return []string{"grouper", "list"} }

func (g *group) Attr(name string) (starlark.Value, error) {
	if i := slices.Index(g.AttrNames(), name); i >= 0 {
		return g.Tuple[i], nil
	}
	return nil, nil
}

func groupByFilter(call Call, items []starlark.Value) (starlark.Value, error) {
	var label selector
	var caseSensitive Flag
	if err := call.Unpack("attribute", &label.attribute, "default??", &label.fallback, "case_sensitive?", &caseSensitive); err != nil {
		return nil, err
	}
	by := label
	by.foldCase = !bool(caseSensitive)
	if err := by.sort(call, items, false); err != nil {
		return nil, err
	}
	keys, _ := by.fromAll(call, items) // sorting has read them all once
	labels, _ := label.fromAll(call, items)
	var groups []starlark.Value
	for start, end := 0, 1; end <= len(items); end++ {
		if end < len(items) {
			if same, _ := Equal(keys[start], keys[end]); same {
				continue
			}
		}
		groups = append(groups, &group{starlark.Tuple{labels[start], starlark.NewList(items[start:end:end])}})
		start = end
	}
	return starlark.NewList(groups), nil
}
