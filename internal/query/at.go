package query

import (
	"context"
	"database/sql"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// At prints the table as it was, in the order of its key. The remark explains an empty result.
func (h *History) At(ctx context.Context, moment history.Moment, out *report.Rows) (remark string, err error) {
	if err := h.StreamView(ctx, View{At: moment}, out); err != nil || out.Count() > 0 {
		return "", err
	}
	var first sql.NullTime
	err = engine.Scan(ctx, h.session, render("first start", h.statement(nil)), &first)
	remark = "no key was live at " + history.FormatTime(h.Resolve(moment))
	if first.Valid {
		remark += "; the history begins at " + history.FormatTime(first.Time)
	}
	return remark, h.failure(err)
}
