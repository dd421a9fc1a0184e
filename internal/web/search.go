package web

import (
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/query"
)

type searchPage struct {
	// Key names the parts of the key.
	Key     []string
	Columns []engine.Column
	Matches []match
	// IsCut is set if there are more.
	IsCut bool
}

type match struct {
	Row row
	// Until is empty if the key still has these values.
	Until string
}

// search goes straight to the timeline of a key that is given in full, unless all matches are asked for.
func search(v *visit) (any, error) {
	page := &searchPage{Key: v.history.Key(), Columns: v.history.Columns()}
	if len(page.Key) == 0 {
		return nil, query.ErrNoKey
	}
	text := strings.TrimSpace(v.here.Get("search"))
	if text == "" {
		return page, v.someKeys(page)
	}
	key := strings.SplitN(text, ",", len(page.Key))
	for i := range key {
		key[i] = strings.TrimSpace(key[i])
	}
	if len(key) == len(page.Key) && !v.here.Has("all") {
		if versions, err := v.history.Versions(v.ctx, key); err != nil {
			return page, err
		} else if versions != nil {
			return v.here.Timeline(key, "").With("search", text), nil
		}
	}
	matches, mayBeMore, err := v.history.Search(v.ctx, text)
	page.IsCut = mayBeMore || len(matches) > pageSize
	for _, m := range matches[:min(len(matches), pageSize)] {
		page.Matches = append(page.Matches, match{v.row(m.Row, page.Columns, ""), m.Until.String})
	}
	page.dropEmptyColumns()
	return page, err
}

// someKeys shows a reader what there is to search for.
func (v *visit) someKeys(page *searchPage) error {
	listing, err := v.history.List(v.ctx, query.View{}, query.Page{Size: 8})
	page.Columns = listing.Columns
	for _, r := range listing.Rows {
		page.Matches = append(page.Matches, match{Row: v.row(r, listing.Columns, "")})
	}
	return err
}

// dropEmptyColumns takes away those that the source lost or gained at another time.
func (p *searchPage) dropEmptyColumns() {
	p.Columns = slices.Clone(p.Columns)
	for i := len(p.Columns) - 1; i >= 0; i-- {
		if slices.ContainsFunc(p.Matches, func(m match) bool { return !m.Row.Cells[i].IsNull || i <= m.Row.Linked }) {
			continue
		}
		p.Columns = slices.Delete(p.Columns, i, i+1)
		for j := range p.Matches {
			p.Matches[j].Row.Cells = slices.Delete(p.Matches[j].Row.Cells, i, i+1)
		}
	}
}
