package query

import (
	"context"
	"maps"
	"slices"

	"asof/internal/engine"
	"asof/internal/history"
)

// View is the table at a time, narrowed and ordered. None of its texts is read as SQL.
type View struct {
	At history.Moment
	// Search is a text that some cell must hold.
	Search string
	// Filters go by the column's name; see filter.go.
	Filters map[string]string
	// Sort is a column that comes before the key in the order.
	Sort       string
	Descending bool
}

// MostCounted is where the count of a view stops, so that its first page does not wait for the last.
const MostCounted = 100_000

// Listing is a page of a view.
type Listing struct {
	Columns []engine.Column
	Rows    []Row
	// Total counts all pages. Past MostCounted it is only known to be more than that.
	Total int64
}

// List returns a page of a view.
func (h *History) List(ctx context.Context, view View, page Page) (Listing, error) {
	b, err := h.viewing(ctx, view)
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Columns: b.Columns}
	b.Page = page
	if listing.Rows, err = h.gather(ctx, render("view", b)); err != nil {
		return listing, err
	}
	if found := len(listing.Rows); found < page.Size && (found > 0 || page.Skip == 0) {
		listing.Total = int64(page.Skip + found)
		return listing, nil
	}
	b.Page = Page{Size: MostCounted + 1}
	return listing, h.failure(engine.Scan(ctx, h.session, render("count view", b), &listing.Total))
}

// StreamView delivers all of a view.
func (h *History) StreamView(ctx context.Context, view View, out engine.Sink) error {
	b, err := h.viewing(ctx, view)
	if err != nil {
		return err
	}
	return h.failure(h.session.Stream(ctx, render("view", b), out))
}

func (h *History) viewing(ctx context.Context, view View) (b statement, err error) {
	at := h.Resolve(view.At)
	columns, err := h.columnsAt(ctx, at)
	if err != nil {
		return b, err
	}
	b = h.statement(columns, h.validity.At(at))
	if view.Search != "" {
		b.Filters = append(b.Filters, h.anyHolds(columns, view.Search))
	}
	for _, name := range slices.Sorted(maps.Keys(view.Filters)) {
		i, err := indexOfColumn(h.columns, name)
		if err != nil {
			return b, err
		}
		condition, err := h.filter(h.columns[i], view.Filters[name])
		if err != nil {
			return b, err
		}
		b.Filters = append(b.Filters, condition)
	}
	if view.Sort != "" {
		i, err := indexOfColumn(h.columns, view.Sort)
		if err != nil {
			return b, err
		}
		order := h.session.Exact(h.cell(h.columns[i]), h.columns[i].Type)
		if view.Descending {
			order += " desc"
		}
		b.Order = []string{order + " nulls last"}
	}
	for _, part := range h.keys {
		b.Order = append(b.Order, part.SQL)
	}
	return b, nil
}
