package web

import (
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
)

const filterPrefix = "where."

type tablePage struct {
	Slider     slider
	Headings   []heading
	Rows       []row
	Pager      pager
	IsFiltered bool
}

type heading struct {
	engine.Column
	// Filter names the parameter, and Order is a value of aria-sort.
	Filter, Order string
	Sort          link
}

type row struct {
	Cells []cell
	// Timeline is empty if the key is not known. The cell at Linked leads there.
	Timeline string
	Linked   int
}

func table(v *visit) (any, error) {
	view, wrong := v.here.tableView()
	first, last, err := v.history.Extent(v.ctx)
	if err != nil {
		return nil, err
	}
	page := &tablePage{Slider: newSlider(first, last, v.history.Resolve(view.At), view.At.IsNow()), IsFiltered: view.Search != "" || len(view.Filters) > 0}
	page.Headings = v.headings(v.history.Columns(), view)
	if wrong != nil {
		return page, wrong
	}
	listing, err := v.history.List(v.ctx, view, v.here.page())
	if err != nil {
		return page, err
	}
	page.Headings = v.headings(listing.Columns, view)
	for _, r := range listing.Rows {
		page.Rows = append(page.Rows, v.row(r, listing.Columns, v.here.Get("at")))
	}
	page.Pager = v.here.pager(len(page.Rows), listing.Total)
	if listing.Total == query.MostCounted+1 && len(page.Rows)%pageSize == 0 { // a short page is the last, and gives the exact total
		page.Pager = v.here.pager(len(page.Rows), page.Pager.Last+1)
		page.Pager.Total, page.Pager.IsMore = query.MostCounted, true
	}
	return page, nil
}

func tableRows(v *visit, out engine.Sink) (name string, err error) {
	view, err := v.here.tableView()
	if err != nil {
		return "", err
	}
	return v.history.Resolve(view.At).Format(time.DateOnly), v.history.StreamView(v.ctx, view, out)
}

func (l link) tableView() (view query.View, err error) {
	view = query.View{Search: strings.TrimSpace(l.Get("search")), Filters: map[string]string{}, Sort: l.Get("sort"), Descending: l.Get("order") == "descending"}
	for name := range l.Values {
		if column, isFilter := strings.CutPrefix(name, filterPrefix); isFilter && strings.TrimSpace(l.Get(name)) != "" {
			view.Filters[column] = l.Get(name)
		}
	}
	view.At, err = l.moment("at")
	return view, err
}

func (v *visit) headings(columns []engine.Column, view query.View) (headings []heading) {
	for _, column := range columns {
		h := heading{Column: column, Filter: filterPrefix + column.Name, Sort: v.here.With("sort", column.Name, "order", "")}
		switch {
		case view.Sort != column.Name:
		case view.Descending:
			h.Order = "descending"
		default:
			h.Order, h.Sort = "ascending", h.Sort.With("order", "descending")
		}
		headings = append(headings, h)
	}
	return headings
}

func (v *visit) row(r query.Row, columns []engine.Column, at string) row {
	shown := row{Cells: cellsOf(r.Cells, columns)}
	if r.Key != nil {
		shown.Timeline = v.here.Timeline(r.Key, at).String()
		shown.Linked = max(0, slices.IndexFunc(columns, func(c engine.Column) bool { return v.history.IsKey(c.Name) }))
	}
	return shown
}

// slider steps through the time that a history covers. Its last stop is now.
type slider struct {
	Stops    []string
	Position int
	// Zone is named because a date means the start of that day there.
	Zone string
}

func newSlider(first, last, at time.Time, isNow bool) slider {
	most := 800
	if days := int(secondsBetween(first, last) / 86400); days >= 7 { // whole days are enough then
		most = min(most, days+1)
	}
	times, _ := roundTimes(first, last, most)
	times = slices.CompactFunc(slices.Concat([]time.Time{first}, times, []time.Time{last}), time.Time.Equal)
	s := slider{Zone: at.Location().String()}
	for i, t := range times {
		if s.Stops = append(s.Stops, history.FormatTime(t)); !t.After(at) {
			s.Position = i
		}
	}
	if isNow {
		s.Position = len(times)
	}
	return s
}
