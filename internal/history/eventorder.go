package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
)

// eventOrder is what the ledger keeps of the log's sequences.
type eventOrder struct {
	// By is Source.Ordering.
	By string `json:"by"`
	// Era counts how often By has changed. Sequences of different kinds cannot be
	// compared, so each has a mark for each era before it, which sorts last.
	Era int `json:"era,omitempty"`
	// Highest spares a batch that comes after it a search of the log.
	Highest string `json:"highest"`
}

// Prefix is what the sequences of the present era begin with.
func (e *replay) Prefix() string { return strings.Repeat("~", e.order.Era) }

// MayBeLate is false if each sequence of the batch is above all in the log.
func (e *replay) MayBeLate() bool {
	return e.order.Highest == "" || e.firstSequence.String <= e.order.Highest
}

func (r *recorder) recallOrder(ctx context.Context) error {
	e, by := r.replay, r.Source.Ordering
	if r.Kind == Followed {
		by = cmp.Or(by, "their place in the stream")
	}
	if e.logged != nil && r.table.Last != nil {
		text := "{}"
		err := engine.Scan(ctx, r.session, render("latest event order", map[string]string{"Ledger": r.table.Companion(Ledger).SQL(r.session)}), &text)
		if err == nil {
			err = json.Unmarshal([]byte(text), &e.order)
		}
		if err != nil {
			return fmt.Errorf("cannot read the ledger %s: %w", r.table.Companion(Ledger), err)
		}
	}
	if e.formerOrder = e.order; e.order.Highest != "" && e.order.By != by {
		e.order.Era++
	}
	e.order.By = by
	return nil
}

// refuseMixedOrders lets another kind of sequence begin only after the last logged event.
func (r *recorder) refuseMixedOrders(ctx context.Context) error {
	e := r.replay
	if e.order.Era == e.formerOrder.Era || e.events == 0 {
		return nil
	}
	var last sql.NullString
	query := fmt.Sprintf("select %s from %s where %s >= %s", e.TimeText("max("+reachColumn+")"), e.Log, reachColumn, e.FirstTime)
	if err := engine.Scan(ctx, r.session, query, &last); err != nil || !last.Valid {
		return err
	}
	return refuse("these events are ordered by %s, and the logged ones by %s, so they cannot be placed among them; give only events after %s",
		e.order.By, e.formerOrder.By, FormatTime(readTime(last, r.result.At.Location())))
}

// noteFarDelays warns of a sequence that has begun anew, which puts a key's new events before its old ones.
func (r *recorder) noteFarDelays(ctx context.Context) error {
	e, zone := r.replay, r.result.At.Location()
	if e.Delayed == "" || e.fresh == 0 || r.Kind == Followed {
		return nil
	}
	return engine.Each(ctx, r.session, render("far delayed events", e), func(row *sql.Rows) error {
		var events int64
		var key string
		var at, start sql.NullString
		err := row.Scan(&events, &key, &at, &start)
		r.result.Notes = append(r.result.Notes, fmt.Sprintf("by their sequence, events follow others that are over an hour newer: "+
			"that of %s for key %s now starts at %s (%s in all). If the sequence has begun anew, as after a failover or a reload, this history "+
			"is wrong: undo the run, and order these events by time, with --sequence ts_ms for Debezium, or else the time's column as the first --sequence",
			FormatTime(readTime(at, zone)), key, FormatTime(readTime(start, zone)), report.Counted(events, "event")))
		return err
	})
}

// orderForLedger is empty unless the run logs events.
func (r *recorder) orderForLedger() string {
	e := r.replay
	if e == nil || e.IsExtract || e.logged == nil && e.fresh == 0 {
		return ""
	}
	order := e.formerOrder
	if e.fresh > 0 {
		if order = e.order; e.logged == nil || order.Highest != "" {
			order.Highest = max(order.Highest, e.lastSequence.String)
		}
	}
	encoded, _ := json.Marshal(order) // plain data, which always encodes
	return string(encoded)
}
