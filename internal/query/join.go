package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/suggest"
)

// Join gives each fact the version that was in effect at its time.
type Join struct {
	Facts   Facts
	Lookups []Lookup
	// Columns are those to take, or none for all. With several histories, each gives the ones that it has.
	Columns []string
	// Mini are the columns of a mini-dimension, whose key is taken in their place.
	Mini []string
}

// Run returns a tally for each lookup.
func (j Join) Run(ctx context.Context, to Destination) (tallies []Tally, err error) {
	var inputs []*History
	for _, l := range j.Lookups {
		inputs = append(inputs, l.History)
	}
	session := inputs[0].session
	if err := to.check(ctx, session, inputs); err != nil {
		return nil, err
	}
	err = withFacts(ctx, j.Facts, j.Lookups, nil, func(facts *openFacts, lookups []*lookup) error {
		taken, err := j.taken(ctx, lookups)
		if err != nil {
			return err
		}
		return inTransaction(ctx, session, func(w *work) error {
			r, matches, err := joinResult(ctx, w, facts, lookups, taken, keepsOrder(to))
			if err != nil {
				return err
			}
			r.inspect = func(from string) error {
				for i, l := range lookups {
					t, err := l.tally(ctx, tallied{from, w.Quote(matches[i]), "count(*)", l.example()})
					if tallies = append(tallies, t); err != nil {
						return err
					}
				}
				return nil
			}
			return to.deliver(ctx, w, r)
		})
	})
	return tallies, asFailureOf("the join", err)
}

// keepsOrder is true of the destinations that people read. A sort is too dear for the others.
func keepsOrder(to Destination) bool {
	file, isFile := to.(File)
	_, isPrinted := to.(Printed)
	return isPrinted || isFile && file.format() != parquet
}

// asFailureOf puts an engine's bare words in context.
func asFailureOf(what string, err error) error {
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Error() == err.Error() {
		return fmt.Errorf("%s failed: %w", what, err)
	}
	return err
}

// taken returns the columns that each history gives.
func (j Join) taken(ctx context.Context, lookups []*lookup) ([][]named, error) {
	columns, err := shareOut("--columns", j.Columns, lookups)
	if err != nil {
		return nil, err
	}
	minis, err := shareOut("--mini", j.Mini, lookups)
	if err != nil {
		return nil, err
	}
	taken := make([][]named, len(lookups))
	for i, l := range lookups {
		h := l.History
		mini, err := h.scope().chosen(ctx, "--mini", minis[i])
		if err != nil {
			return nil, err
		}
		if j.Columns == nil {
			taken[i] = h.columnsBut(mini)
		} else if taken[i], err = h.scope().chosen(ctx, "--columns", columns[i]); err != nil {
			return nil, err
		}
		if mini != nil {
			key, err := h.macro(miniKey, dbt.Arguments{"columns": h.byName(mini)})
			if err != nil {
				return nil, err
			}
			taken[i] = append(taken[i], named{history.Term{SQL: key}, h.session.Fold(miniKey)})
		}
	}
	return taken, nil
}

// shareOut gives each history the items that are about it: HISTORY.ITEM, or a column that it has.
func shareOut(flag string, items []string, lookups []*lookup) ([][]string, error) {
	shares := make([][]string, len(lookups))
	for _, item := range lookups[0].History.scope().split(items) {
		var known []string
		isTaken := false
		for i, l := range lookups {
			own, isQualified := strings.CutPrefix(item, l.History.table.Name+".")
			if isQualified || len(lookups) == 1 || l.History.scope().has(item) {
				shares[i], isTaken = append(shares[i], own), true
			}
			known = append(known, engine.Names(l.History.columns)...)
		}
		if !isTaken {
			return nil, wrongCallf("%s names %q, which no history has as a column (an expression needs HISTORY. before it); %s", flag, item, suggest.Hint(item, known))
		}
	}
	return shares, nil
}

// columnsBut returns the data columns, less the key's and some others.
func (h *History) columnsBut(others []named) (columns []named) {
	for _, c := range h.columns {
		term := history.Term{Text: c.Name, SQL: h.session.Quote(c.Name), Type: c.Type}
		if !h.IsKey(c.Name) && !slices.ContainsFunc(others, func(other named) bool { return other.SQL == term.SQL }) {
			columns = append(columns, named{term, c.Name})
		}
	}
	return columns
}
