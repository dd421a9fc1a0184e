package web

import (
	"cmp"
	"slices"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
)

type changesPage struct {
	// From is what the field shows, which the address may have left open.
	From    string
	Kinds   []tally
	Columns []tally
	Changes []keyChange
	Pager   pager
}

// tally is a count that also narrows the list.
type tally struct {
	Name      string
	Count     int64
	To        link
	IsCurrent bool
}

type keyChange struct {
	Kind     string
	Key      []string
	Timeline link
	// Name tells a reader who the key is.
	Name   string
	Values []valueChange
}

func changes(v *visit) (any, error) {
	comparison, err := v.comparison()
	page := &changesPage{From: v.here.Get("from")}
	if err != nil {
		return page, err
	}
	found, err := v.history.Compare(v.ctx, comparison, v.here.page())
	if err != nil {
		return page, err
	}
	all := found.Added + found.Changed + found.Deleted
	for _, kind := range []tally{{Count: all}, {Name: "added", Count: found.Added}, {Name: "changed", Count: found.Changed}, {Name: "deleted", Count: found.Deleted}} {
		kind.To, kind.IsCurrent = v.here.With("only", kind.Name, "column", ""), comparison.Only == kind.Name && comparison.Column == ""
		kind.Name = cmp.Or(kind.Name, "in all")
		page.Kinds = append(page.Kinds, kind)
	}
	for i, column := range found.Columns {
		if count := found.ByColumn[i]; count > 0 {
			page.Columns = append(page.Columns, tally{column.Name, count, v.here.With("only", "", "column", column.Name), comparison.Column == column.Name})
		}
	}
	var listed int64
	for _, t := range slices.Concat(page.Kinds, page.Columns) {
		if t.IsCurrent {
			listed = t.Count
		}
	}
	for _, change := range found.Changes {
		page.Changes = append(page.Changes, v.keyChange(change, found.Columns))
	}
	page.Pager = v.here.pager(len(page.Changes), listed)
	return page, nil
}

func changedRows(v *visit, out engine.Sink) (name string, err error) {
	c, err := v.comparison()
	if err != nil {
		return "", err
	}
	name = "changes " + v.history.Resolve(c.From).Format(time.DateOnly) + " to " + v.history.Resolve(c.To).Format(time.DateOnly)
	return name, v.history.StreamComparison(v.ctx, c, out)
}

// comparison fills in the address's first time if it has none.
func (v *visit) comparison() (c query.Comparison, err error) {
	if v.here.Get("from") == "" {
		from, err := v.usualStart()
		if err != nil {
			return c, err
		}
		v.here.Set("from", history.FormatTime(from))
	}
	if c.Column = v.here.Get("column"); c.Column == "" {
		c.Only = v.here.Get("only")
	}
	if c.From, err = v.here.moment("from"); err == nil {
		c.To, err = v.here.moment("to")
	}
	return c, err
}

// usualStart is a month before the last run, or the history's start if that is later.
func (v *visit) usualStart() (time.Time, error) {
	first, last, err := v.history.Extent(v.ctx)
	if before := startOfDay(last).AddDate(0, -1, 0); before.After(first) {
		return before, err
	}
	return first, err
}

func startOfDay(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
}

func (v *visit) keyChange(change query.Change, columns []engine.Column) keyChange {
	shown := keyChange{Kind: change.Kind, Key: change.Key, Timeline: v.here.Timeline(change.Key, "")}
	before, after := change.Before, change.After
	switch change.Kind {
	case "added":
		before = nil
	case "deleted":
		before, after = nil, before
	}
	shown.Name, shown.Values = v.nameOf(after, columns), v.valueChanges(before, after, columns)
	return shown
}
