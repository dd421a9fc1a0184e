package selection

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"asof/internal/project/document"
	"asof/internal/suggest"
)

const selectorsFile = "selectors.yml"

// named applies the selector that is asked for, or else the project's default
// one if nothing is selected or excluded. It returns nil if there is neither.
func (s selector) named(request Request) (set, error) {
	if request.Selector == "" && len(request.Select)+len(request.Exclude) > 0 {
		return nil, nil
	}
	file, err := document.Read(filepath.Join(s.project.Root.Dir, selectorsFile), selectorsFile)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		file, err = file.Render(s.project.YAMLContext())
	}
	if err != nil {
		return nil, err
	}
	d := definitions{s, file.Get("selectors").Items(), nil}
	if i := slices.IndexFunc(d.all, func(e *document.Value) bool { return e.Get("default").Bool(false) }); i >= 0 && request.Selector == "" {
		request.Selector = d.all[i].Get("name").Text()
	}
	if request.Selector == "" {
		return nil, nil
	}
	return d.apply(request.Selector)
}

type definitions struct {
	selector
	all []*document.Value
	// within are the selectors that are being applied.
	within []string
}

func (d definitions) apply(name string) (set, error) {
	if slices.Contains(d.within, name) {
		return nil, fmt.Errorf("%s: the selector %s is defined by itself", selectorsFile, name)
	}
	d.within = append(slices.Clip(d.within), name)
	var names []string
	for _, entry := range d.all {
		if names = append(names, entry.Get("name").Text()); entry.Get("name").Text() == name {
			return d.evaluate(entry.Get("definition"))
		}
	}
	return nil, fmt.Errorf("%s has no selector %q; %s", selectorsFile, name, suggest.Hint(name, names))
}

func (d definitions) evaluate(definition *document.Value) (found set, err error) {
	method, value := definition.Get("method").Text(), definition.Get("value").Text()
	switch fields := definition.Fields(); {
	case definition.IsText():
		return d.union(definition.Texts())
	case definition.Get("union") != nil:
		return d.combine(definition.Get("union"), func(all, more set) { maps.Copy(all, more) })
	case definition.Get("intersection") != nil:
		return d.combine(definition.Get("intersection"), set.keep)
	case len(fields) == 1:
		method, value = fields[0].Key, fields[0].Value.Text()
	case method == "":
		return nil, definition.Errorf("a selector's definition needs union, intersection, or method and value")
	}
	if method == "selector" {
		found, err = d.apply(value)
	} else {
		found, err = d.find(criterion{
			method: method, value: value, up: generations(definition, "parents"), down: generations(definition, "children"),
			withChildrensParents: definition.Get("childrens_parents").Bool(false),
		})
	}
	if err != nil {
		return nil, err
	}
	return found, d.exclude(found, definition)
}

func generations(definition *document.Value, direction string) int {
	if !definition.Get(direction).Bool(false) {
		return 0
	}
	if depth, err := strconv.Atoi(definition.Get(direction + "_depth").Text()); err == nil {
		return depth
	}
	return everyGeneration
}

func (d definitions) combine(parts *document.Value, merge func(all, more set)) (set, error) {
	all, first := set{}, true
	var exclusion *document.Value
	for _, part := range parts.Items() {
		if slices.Equal(part.Keys(), []string{"exclude"}) {
			exclusion = part
			continue
		}
		found, err := d.evaluate(part)
		if err != nil {
			return nil, err
		}
		if first {
			all, first = found, false
		}
		merge(all, found)
	}
	return all, d.exclude(all, exclusion)
}

func (d definitions) exclude(from set, definition *document.Value) error {
	for _, part := range definition.Get("exclude").Items() {
		excluded, err := d.evaluate(part)
		if err != nil {
			return err
		}
		from.remove(excluded)
	}
	return nil
}
