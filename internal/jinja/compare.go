package jinja

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Equaler is a host value that decides for itself what it equals, whatever the other value's type.
type Equaler interface {
	Equal(other starlark.Value) bool
}

// Equal is Python's ==.
func Equal(x, y starlark.Value) (bool, error) {
	var w walk
	return w.equal(x, y)
}

func compare(operator string, x, y starlark.Value) (bool, error) {
	switch operator {
	case "==", "!=":
		same, err := Equal(x, y)
		return same == (operator == "=="), err
	case "in", "not in":
		found, err := contains(y, x)
		return found == (operator == "in"), err
	}
	var w walk
	switch order, err := w.order(x, y); {
	case err != nil || order == unordered:
		return false, err
	case order == 0:
		return strings.HasSuffix(operator, "="), nil
	default:
		return (order < 0) == (operator[0] == '<'), nil
	}
}

func (w *walk) equal(x, y starlark.Value) (bool, error) {
	defer w.leave()
	if err := w.enter(); err != nil {
		return false, err
	}
	if host, ok := x.(Equaler); ok {
		return host.Equal(y), nil
	}
	if host, ok := y.(Equaler); ok {
		return host.Equal(x), nil
	}
	if a, b := asNumber(x), asNumber(y); a != nil && b != nil {
		return orderNumbers(a, b) == 0, nil
	}
	if reflect.TypeOf(x) != reflect.TypeOf(y) {
		return false, nil
	}
	switch x := x.(type) {
	case starlark.String:
		return x == y, nil
	case *Undefined:
		return true, nil
	case *starlark.Dict:
		return w.equalDicts(x, y.(*starlark.Dict))
	case *view:
		return w.equalViews(x, y.(*view))
	case starlark.Tuple, *starlark.List, *rangeValue, *group:
		a, b := x.(starlark.Indexable), y.(starlark.Indexable)
		if a.Len() != b.Len() {
			return false, nil
		}
		common, err := w.commonPrefix(a, b)
		return common == a.Len(), err
	case starlark.Comparable, starlark.TotallyOrdered:
		return starlark.Equal(x, y)
	}
	return identical(x, y), nil
}

// identical is Python's "is". Go's == would panic on a type that holds a slice.
func identical(x, y starlark.Value) bool { return reflect.ValueOf(x).Comparable() && x == y }

func (w *walk) commonPrefix(x, y starlark.Indexable) (int, error) {
	length := min(x.Len(), y.Len())
	for i := range length {
		if same, err := w.equal(x.Index(i), y.Index(i)); err != nil || !same {
			return i, err
		}
	}
	return length, nil
}

func (w *walk) equalDicts(x, y *starlark.Dict) (bool, error) {
	if x == y || x.Len() != y.Len() {
		return x == y, nil
	}
	for _, entry := range x.Items() {
		other, found, err := y.Get(entry[0])
		if err != nil || !found {
			return false, err
		}
		if same, err := w.equal(entry[1], other); err != nil || !same {
			return false, err
		}
	}
	return true, nil
}

// equalViews ignores order, as Python does.
func (w *walk) equalViews(x, y *view) (bool, error) {
	for _, item := range x.items {
		if at, err := w.indexOf(y.items, item); err != nil || at < 0 {
			return false, err
		}
	}
	return x.Len() == y.Len(), nil
}

// unordered is the order of two values of which neither is less, equal or greater, such as NaN and a number.
const unordered = 2

// order returns -1, 0, 1 or unordered.
func (w *walk) order(x, y starlark.Value) (int, error) {
	defer w.leave()
	if err := w.enter(); err != nil {
		return 0, err
	}
	if a, b := asNumber(x), asNumber(y); a != nil && b != nil {
		return orderNumbers(a, b), nil
	}
	if reflect.TypeOf(x) == reflect.TypeOf(y) {
		switch x := x.(type) {
		case starlark.String:
			return cmp.Compare(x, y.(starlark.String)), nil
		case starlark.Tuple, *starlark.List, *group:
			return w.orderSequences(x.(starlark.Indexable), y.(starlark.Indexable))
		case *starlark.Dict:
		case starlark.Comparable, starlark.TotallyOrdered:
			return orderByStarlark(x, y)
		}
	}
	return 0, undefinedOr(fmt.Errorf("cannot order '%s' and '%s'", typeName(x), typeName(y)), x, y)
}

func (w *walk) orderSequences(x, y starlark.Indexable) (int, error) {
	common, err := w.commonPrefix(x, y)
	if err != nil || common == min(x.Len(), y.Len()) {
		return cmp.Compare(x.Len(), y.Len()), err
	}
	return w.order(x.Index(common), y.Index(common))
}

func orderNumbers(x, y starlark.Value) int {
	for _, number := range [...]starlark.Value{x, y} {
		if f, ok := number.(starlark.Float); ok && math.IsNaN(float64(f)) {
			return unordered
		}
	}
	order, _ := orderByStarlark(x, y) // any two numbers compare
	return order
}

func orderByStarlark(x, y starlark.Value) (int, error) {
	for i, operator := range [...]syntax.Token{syntax.LT, syntax.EQL, syntax.GT} {
		if holds, err := starlark.Compare(operator, x, y); holds || err != nil {
			return i - 1, err
		}
	}
	return unordered, nil
}

func contains(container, item starlark.Value) (bool, error) {
	switch container := container.(type) {
	case starlark.String:
		part, ok := item.(starlark.String)
		if !ok {
			return false, fmt.Errorf("only a string can be in a string, not %s", typeName(item))
		}
		return strings.Contains(string(container), string(part)), nil
	case *starlark.List:
		at, err := new(walk).indexOf(container, item)
		return at >= 0, err
	case starlark.Tuple: // Starlark's own test would not use Python's equality
	case starlark.Container:
		if err := checkKey(item); err != nil {
			return false, err
		}
		return container.Has(item)
	case starlark.Mapping:
		if err := checkKey(item); err != nil {
			return false, err
		}
		_, found, err := container.Get(item)
		return found, err
	}
	items, err := Items(container)
	if err != nil {
		return false, err
	}
	at, err := new(walk).indexOf(starlark.Tuple(items), item)
	return at >= 0, err
}

func (w *walk) indexOf(sequence starlark.Indexable, item starlark.Value) (int, error) {
	for i := range sequence.Len() {
		if same, err := w.equal(sequence.Index(i), item); same || err != nil {
			return i, err
		}
	}
	return -1, nil
}

// sortBy sorts stably and in place, computing each item's key once.
func sortBy(items []starlark.Value, key func(starlark.Value) (starlark.Value, error), reverse Flag) (err error) {
	type keyed struct{ key, item starlark.Value }
	entries := make([]keyed, len(items))
	for i, item := range items {
		if entries[i].key, err = key(item); err != nil {
			return err
		}
		entries[i].item = item
	}
	slices.SortStableFunc(entries, func(a, b keyed) (order int) {
		if reverse {
			a, b = b, a
		}
		if err == nil {
			order, err = new(walk).order(a.key, b.key)
		}
		return order
	})
	for i, entry := range entries {
		items[i] = entry.item
	}
	return err
}

// checkKey refuses what cannot be a key, before Starlark would hash it without any limit.
func checkKey(key starlark.Value) error { return new(walk).checkKey(key) }

func (w *walk) checkKey(key starlark.Value) error {
	defer w.leave()
	if err := w.enter(); err != nil {
		return err
	}
	switch key := key.(type) {
	case starlark.String:
		return nil
	case *group:
		return w.checkKey(key.Tuple)
	case starlark.Tuple:
		for _, part := range key {
			if err := w.checkKey(part); err != nil {
				return err
			}
		}
		return nil
	}
	_, err := key.Hash()
	return err
}
