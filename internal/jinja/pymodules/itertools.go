package pymodules

import (
	"errors"
	"slices"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

// The results are computed at once, so they need a limit, and the endless count and cycle are not offered.
const maxResultItems = 1 << 20

var errTooManyResults = errors.New("the result has more than the limit of 1,048,576 items")

type producer func(jinja.Call) ([]starlark.Value, error)

func itertoolsMember(name string) starlark.Value {
	produce, ok := map[string]producer{
		"accumulate": accumulate, "chain": chain, "compress": compress, "islice": islice, "product": product,
		"repeat": repeat, "starmap": starmap, "tee": tee, "zip_longest": zipLongest,
		"combinations": arrange, "combinations_with_replacement": arrange, "permutations": arrange,
	}[name]
	if !ok {
		return nil
	}
	return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
		items, err := produce(call)
		if name == "tee" {
			return starlark.Tuple(items), err
		}
		return jinja.NewIterator(items), err
	})
}

// pools reads every positional argument as an iterable, and binds the keywords to pairs.
func pools(call jinja.Call, pairs ...any) ([][]starlark.Value, error) {
	result, total := make([][]starlark.Value, len(call.Args)), 0
	for i, argument := range call.Args {
		var err error
		if result[i], err = jinja.Items(argument); err != nil {
			return nil, err
		}
		if total += len(result[i]); total > maxResultItems {
			return nil, errTooManyResults
		}
	}
	call.Args = nil
	return result, call.Unpack(pairs...)
}

func chain(call jinja.Call) ([]starlark.Value, error) {
	parts, err := pools(call)
	return slices.Concat(parts...), err
}

func zipLongest(call jinja.Call) (rows []starlark.Value, err error) {
	var filler starlark.Value = starlark.None
	columns, err := pools(call, "fillvalue?", &filler)
	for i, column := range columns {
		if len(column)*len(columns) > maxResultItems {
			return nil, errTooManyResults
		}
		for row, item := range column {
			if row == len(rows) {
				rows = append(rows, slices.Repeat(starlark.Tuple{filler}, len(columns)))
			}
			rows[row].(starlark.Tuple)[i] = item
		}
	}
	return rows, err
}

func product(call jinja.Call) ([]starlark.Value, error) {
	times := 1
	factors, err := pools(call, "repeat?", &times)
	if err != nil {
		return nil, err
	}
	if times < 0 || times > maxResultItems {
		return nil, errTooManyResults
	}
	return choose(len(factors)*times, func(position int) []starlark.Value { return factors[position%len(factors)] },
		func([]int, int) bool { return true })
}

func arrange(call jinja.Call) ([]starlark.Value, error) {
	var items jinja.Iterable
	length := -1
	if err := call.Unpack("iterable", &items, "r??", &length); err != nil {
		return nil, err
	}
	if length < 0 {
		length = len(items)
	}
	return choose(length, func(int) []starlark.Value { return items }, func(chosen []int, next int) bool {
		if len(chosen) == 0 || call.Name == "permutations" {
			return !slices.Contains(chosen, next)
		}
		last := chosen[len(chosen)-1]
		return next > last || next == last && call.Name != "combinations"
	})
}

// choose lists in order every tuple that takes an allowed item from the pool of each position.
func choose(length int, pool func(position int) []starlark.Value, allowed func(chosen []int, next int) bool) (tuples []starlark.Value, err error) {
	work := 0
	var extend func(chosen []int) bool
	extend = func(chosen []int) bool {
		if len(chosen) == length {
			tuple := make(starlark.Tuple, length)
			for position, i := range chosen {
				tuple[position] = pool(position)[i]
			}
			tuples = append(tuples, tuple)
			return true
		}
		for next := range pool(len(chosen)) {
			if work += 1 + len(chosen); work > 8*maxResultItems || allowed(chosen, next) && !extend(append(chosen, next)) {
				return false
			}
		}
		return true
	}
	if !extend(nil) {
		return nil, errTooManyResults
	}
	return tuples, nil
}

func repeat(call jinja.Call) ([]starlark.Value, error) {
	var item starlark.Value
	var times int
	if err := call.Unpack("object", &item, "times", &times); err != nil {
		return nil, err
	}
	if times > maxResultItems {
		return nil, errTooManyResults
	}
	return slices.Repeat([]starlark.Value{item}, max(0, times)), nil
}

func tee(call jinja.Call) (copies []starlark.Value, err error) {
	var items jinja.Iterable
	count := 2
	if err = call.Unpack("iterable", &items, "n?", &count); count > maxResultItems {
		return nil, errTooManyResults
	}
	for range count {
		copies = append(copies, jinja.NewIterator(items))
	}
	return copies, err
}

func islice(call jinja.Call) (picked []starlark.Value, err error) {
	var items jinja.Iterable
	start, stop, step := 0, maxResultItems, 1
	if len(call.Args) == 2 {
		err = call.Unpack("iterable", &items, "stop??", &stop)
	} else {
		err = call.Unpack("iterable", &items, "start??", &start, "stop??", &stop, "step??", &step)
	}
	if start < 0 || stop < 0 || step < 1 {
		return nil, errors.New("islice takes bounds that are not negative, and a positive step")
	}
	for i := start; i < min(stop, len(items)); i += min(step, len(items)) {
		picked = append(picked, items[i])
	}
	return picked, err
}

func compress(call jinja.Call) (kept []starlark.Value, err error) {
	var items, selectors jinja.Iterable
	err = call.Unpack("data", &items, "selectors", &selectors)
	for i := range min(len(items), len(selectors)) {
		if selectors[i].Truth() {
			kept = append(kept, items[i])
		}
	}
	return kept, err
}

func starmap(call jinja.Call) ([]starlark.Value, error) {
	var fn starlark.Value
	var items jinja.Iterable
	err := call.Unpack("function", &fn, "iterable", &items)
	for i := 0; i < len(items) && err == nil; i++ {
		var arguments []starlark.Value
		if arguments, err = jinja.Items(items[i]); err == nil {
			items[i], err = jinja.Invoke(call.Thread, fn, arguments, nil)
		}
	}
	return items, err
}

func accumulate(call jinja.Call) ([]starlark.Value, error) {
	var items jinja.Iterable
	var fn, initial starlark.Value
	err := call.Unpack("iterable", &items, "func??", &fn, "initial??", &initial)
	if initial != nil {
		items = slices.Insert(items, 0, initial)
	}
	for i, size := 1, 0; i < len(items) && err == nil; i++ {
		if size += max(0, starlark.Len(items[i-1])); size > maxResultItems {
			return nil, errTooManyResults
		}
		if fn == nil {
			items[i], err = jinja.Arithmetic("+", items[i-1], items[i])
		} else {
			items[i], err = jinja.Invoke(call.Thread, fn, starlark.Tuple{items[i-1], items[i]}, nil)
		}
	}
	return items, err
}
