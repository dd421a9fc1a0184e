package project

import (
	"slices"
	"strconv"
	"time"

	"asof/internal/project/document"
)

// Freshness says how old a source's latest row may be, and where to read its time.
type Freshness struct {
	WarnAfter, ErrorAfter Threshold
	// Field and Filter are SQL. Query is a template, and takes their place.
	Field, Filter string
	Query         *document.Value
}

// Threshold is an age as dbt spells it. The zero Threshold is never passed.
type Threshold struct {
	Count  int
	Period string
}

func periods() map[string]time.Duration {
	return map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}
}

// IsPassedBy reports whether an age in seconds is too great.
func (t Threshold) IsPassedBy(age float64) bool {
	return t.Period != "" && age > float64(t.Count)*periods()[t.Period].Seconds()
}

// IsSet reports whether the source is to be checked.
func (f Freshness) IsSet() bool { return f.WarnAfter.Period != "" || f.ErrorAfter.Period != "" }

// Freshness lays a source table's settings over its source's. The project's file counts only where those say nothing.
func (p *Project) Freshness(n *Node) (f Freshness, err error) {
	var isSwitchedOff bool
	for _, layer := range []*document.Value{n.group, n.group.Get("config"), n.Properties, n.Properties.Get("config")} {
		switch set := layer.Get("freshness"); {
		case set == nil:
		case set.IsNull():
			f, isSwitchedOff = Freshness{}, true
		default:
			if err := f.read(set); err != nil {
				return f, err
			}
		}
	}
	inProjectFile := func(key string) (value *document.Value) {
		for _, layer := range slices.Concat(projectLayers(n.Package, n), projectLayers(p.Root, n)) {
			value = layer.Get(key).Or(value)
		}
		return value
	}
	if !f.IsSet() && !isSwitchedOff {
		f = Freshness{}
		err = f.read(inProjectFile("freshness"))
	}
	of := func(owner *document.Value, key string) *document.Value {
		return owner.Get(key).Or(owner.Get("config", key))
	}
	const field, query = "loaded_at_field", "loaded_at_query"
	owner := n.Properties
	if owner.Get(field) == nil && of(owner, field).IsNull() && of(owner, query).IsNull() {
		owner = n.group
	}
	if f.Field, f.Query = of(owner, field).Text(), of(owner, query); f.Field != "" && !f.Query.IsNull() {
		return f, f.Query.Errorf("give loaded_at_field or loaded_at_query, not both")
	}
	if f.Field == "" && f.Query.IsNull() {
		f.Field, f.Query = inProjectFile(field).Text(), inProjectFile(query)
	}
	return f, err
}

// read takes in what a mapping sets.
func (f *Freshness) read(set *document.Value) error {
	if !set.IsNull() && !set.IsMapping() {
		return set.Errorf("freshness must be a mapping, as in {warn_after: {count: 12, period: hour}}")
	}
	if filter := set.Get("filter"); !filter.IsNull() {
		f.Filter = filter.Text()
	}
	if err := f.WarnAfter.read(set.Get("warn_after")); err != nil {
		return err
	}
	return f.ErrorAfter.read(set.Get("error_after"))
}

func (t *Threshold) read(set *document.Value) error {
	count, err := strconv.Atoi(set.Get("count").Text())
	switch period := set.Get("period").Text(); {
	case set == nil, set.IsMapping() && set.Get("count").IsNull() && period == "":
	case set.IsNull():
		*t = Threshold{}
	case err != nil || periods()[period] == 0:
		return set.Errorf("an age needs a whole count and a period of minute, hour or day, as in {count: 12, period: hour}")
	default:
		*t = Threshold{count, period}
	}
	return nil
}
