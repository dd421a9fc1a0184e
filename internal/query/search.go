package query

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"

	"asof/internal/history"
)

// mostMatches is how many versions a search reads. A text that more of them hold says too little.
const mostMatches = 5000

// Match is the latest version of a key that holds a text. It has all of Columns.
type Match struct {
	Row
	// Until is NULL for a version that is open.
	Until sql.NullString
}

// Search finds keys that ever held a text in any cell, in their order. If thousands of versions hold it, there may be more.
func (h *History) Search(ctx context.Context, text string) (matches []Match, mayBeMore bool, err error) {
	if len(h.keys) == 0 {
		return nil, false, ErrNoKey
	}
	b := h.statement(h.columns)
	condition := h.anyHolds(h.columns, text)
	if slices.ContainsFunc(h.keys, func(part history.Term) bool { return part.Column < 0 }) || len(h.keys) > 1 && strings.Contains(text, ",") {
		condition += " or " + h.holds(spelt(h.keys), text)
	}
	b.Filters, b.Most = []string{condition}, mostMatches
	rows, err := h.gather(ctx, render("search", b))
	for _, row := range rows {
		matches = append(matches, Match{Row{row.Cells[2:], row.Key}, shortTime(row.Cells[1])})
		mayBeMore = row.Cells[0].String == strconv.Itoa(mostMatches)
	}
	return matches, mayBeMore, err
}
