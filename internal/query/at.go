package query

import (
	"context"
	"database/sql"
	"fmt"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// At prints the table as it was, in the order of its key. The remark explains an empty result.
func (h *History) At(ctx context.Context, moment history.Moment, out *report.Rows) (remark string, err error) {
	at := moment.Resolve(h.zone, h.now)
	columns, err := h.columnsAt(ctx, at)
	if err != nil {
		return "", err
	}
	if err := h.session.Stream(ctx, h.sql("at", columns, h.validity.At(at)), out); err != nil || out.Count() > 0 {
		return "", h.failure(err)
	}
	var first sql.NullTime
	err = engine.Scan(ctx, h.session, h.sql("first start", nil), &first)
	remark = "no key was live at " + history.FormatTime(at)
	if first.Valid {
		remark += fmt.Sprintf("; the history begins at %s", history.FormatTime(first.Time))
	}
	return remark, h.failure(err)
}
