package track

import (
	"context"
	"encoding/json"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
)

// Followed is what a run of follow has beyond one of track --from.
type Followed struct {
	Kind history.Kind
	// Position is kept in the ledger until follow stores another.
	Position json.RawMessage
	// Before runs first in the transaction.
	Before func(context.Context) error
}

// Extract readies a server's rows, or its events, for Record.
func (f Followed) Extract(rows *source.Copy, options Options) Extract {
	extract := options.extractOf(rows)
	extract.followed = f
	return extract
}

// PositionOf returns the position that a run stored, or nil.
func PositionOf(run *history.Entry) (json.RawMessage, error) {
	m, err := recall(run)
	return m.Position, err
}

// HistoryOf names the history of a server's table.
func (o Options) HistoryOf(table string) engine.Relation {
	return o.extractOf(&source.Copy{Table: table}).Table
}
