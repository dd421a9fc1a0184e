package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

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
	// Restarts are the times at which the present kind of sequence began anew. Each adds a mark from then on.
	Restarts []time.Time `json:"restarts,omitempty"`
	// NeverRestarts is set once the user has said so.
	NeverRestarts bool `json:"never_restarts,omitempty"`
	// Highest spares a batch that comes after it a search of the log.
	Highest string `json:"highest"`
}

// Prefix is what an incoming event's sequence begins with.
func (e *replay) Prefix() string {
	prefix := e.Literal(strings.Repeat("~", e.order.Era))
	for _, at := range e.order.Restarts {
		prefix += " || case when " + e.EventTime() + " >= " + e.timeOrNull(at.In(e.zone)) + " then '~' else '' end"
	}
	return prefix
}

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
		e.order.Era, e.order.Restarts = e.order.Era+len(e.order.Restarts)+1, nil
	}
	e.order.By, e.order.NeverRestarts, e.zone = by, e.order.NeverRestarts || r.Source.NeverRestarts, r.result.At.Location()
	for _, moment := range r.Source.Restarts {
		at := moment.Resolve(e.zone, r.now)
		if slices.ContainsFunc(e.order.Restarts, at.Equal) {
			continue
		}
		if last, err := r.lastLoggedSince(ctx, e.timeOrNull(at)); err != nil {
			return err
		} else if last != "" {
			return refuse("the log has events until %s, under the sequence as it was; if it began anew at %s, undo the runs that logged those since then, and apply them again",
				last, FormatTime(at))
		}
		e.order.Restarts = append(slices.Clip(e.order.Restarts), at)
	}
	return nil
}

// lastLoggedSince words the latest start in the log. It is empty if that is before the time.
func (r *recorder) lastLoggedSince(ctx context.Context, since string) (string, error) {
	e := r.replay
	if e.logged == nil {
		return "", nil
	}
	var last sql.NullString
	query := fmt.Sprintf("select %s from %s where %s >= %s", e.TimeText("max("+reachColumn+")"), e.Log, reachColumn, since)
	if err := engine.Scan(ctx, r.session, query, &last); err != nil || !last.Valid {
		return "", err
	}
	return FormatTime(readTime(last, e.zone)), nil
}

// refuseMixedOrders lets another kind of sequence begin only after the last logged event.
func (r *recorder) refuseMixedOrders(ctx context.Context) error {
	e := r.replay
	if e.order.Era == e.formerOrder.Era || e.events == 0 {
		return nil
	}
	last, err := r.lastLoggedSince(ctx, e.FirstTime)
	if last == "" {
		return err
	}
	return refuse("these events are ordered by %s, and the logged ones by %s, so they cannot be placed among them; give only events after %s",
		e.order.By, e.formerOrder.By, last)
}

// With fewer keys than this, a sequence that began anew cannot be told from some wrong times.
const keysThatShowARestart = 5

// checkFarDelays looks for a sequence that has begun anew, which would put a key's new events before its old ones.
func (r *recorder) checkFarDelays(ctx context.Context) error {
	e := r.replay
	if e.Delayed == "" || e.fresh == 0 || r.Kind == Followed || e.order.NeverRestarts {
		return nil
	}
	return engine.Each(ctx, r.session, render("far delayed events", e), func(row *sql.Rows) error {
		var keys int64
		var key string
		var at, start, restart sql.NullString
		if err := row.Scan(&keys, &key, &at, &start, &restart); err != nil {
			return err
		}
		found := fmt.Sprintf("by their sequence, the events of %s follow others that are over an hour newer, so that key %s's of %s starts at %s",
			report.Counted(keys, "key"), key, FormatTime(readTime(at, e.zone)), FormatTime(readTime(start, e.zone)))
		advice := fmt.Sprintf("--sequence-restart '%s'", FormatTime(readTime(restart, e.zone)))
		switch {
		case !restart.Valid:
			r.result.Notes = append(r.result.Notes, found+"; if the sequence has begun anew, undo the run and repeat it with --sequence-restart")
		case keys < keysThatShowARestart:
			r.result.Notes = append(r.result.Notes, found+"; if the sequence has begun anew, undo the run and repeat it with "+advice)
		default:
			return refuse("%s; if the sequence has begun anew, as after a failover or a reload, run again with %s, "+
				"or if it is the times that are wrong, with --sequence-restart never", found, advice)
		}
		return nil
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
