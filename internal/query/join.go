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
		isKey := slices.ContainsFunc(h.keys, func(part history.Term) bool { return part.SQL == term.SQL })
		if !isKey && !slices.ContainsFunc(others, func(other named) bool { return other.SQL == term.SQL }) {
			columns = append(columns, named{term, c.Name})
		}
	}
	return columns
}

// joinResult also returns the name of each lookup's asof_match.
func joinResult(ctx context.Context, w *work, facts *openFacts, lookups []*lookup, taken [][]named, inOrder bool) (r result, matches []string, err error) {
	var shown []named
	for _, c := range facts.columns {
		shown = append(shown, named{history.Term{SQL: facts.session.Quote(c.Name)}, c.Name})
	}
	added := make([]dbt.Arguments, len(lookups))
	for i := range lookups {
		show := func(name, source string, isShared bool) {
			if isShared || containsFold(namesOf(shown), name) {
				name = w.Fold(prefixFor(lookups, i)) + name
			}
			shown = append(shown, named{history.Term{SQL: prefixOf(i) + source}, freeName(name, namesOf(shown))})
		}
		own := []string{surrogateKey, validFrom, asofMatch}
		others := namesOf(slices.Concat(slices.Delete(slices.Clone(taken), i, i+1)...))
		values := map[string]string{}
		for j, column := range taken[i] {
			source := fmt.Sprint("asof_c", j)
			values[source] = column.SQL
			show(column.Name, source, containsFold(append(others, own...), column.Name))
			if last := &shown[len(shown)-1]; column.Type.Kind == engine.Decimal { // PostgreSQL forgets its scale on the way
				last.SQL = "cast(" + last.SQL + " as " + facts.session.TypeName(column.Type) + ")"
			}
		}
		for _, name := range own {
			show(w.Fold(name), name, len(lookups) > 1)
		}
		added[i], matches = dbt.Arguments{"columns": values}, append(matches, shown[len(shown)-1].Name)
	}
	r.columns = namesOf(shown)
	numbered := *facts
	if inOrder {
		r.order = w.Fold(freeName("asof_row", r.columns))
		numbered.from = "(select *, " + w.RowNumber() + " as " + r.order + " from " + facts.from + ") as facts"
		shown = append(shown, named{history.Term{SQL: r.order}, r.order})
	}
	query, err := joined(ctx, w, &numbered, lookups, added)
	r.query = renamed(facts.session, query, shown)
	return r, matches, err
}

// prefixFor tells a lookup's columns from others: by its history, or by its key if the history is joined twice.
func prefixFor(lookups []*lookup, i int) string {
	table := lookups[i].History.table
	for j, other := range lookups {
		if j != i && other.History.table.Name == table.Name {
			return strings.TrimSuffix(lookups[i].on[0], "_id") + "_"
		}
	}
	return table.Name + "_"
}

func renamed(d engine.Dialect, query string, columns []named) string {
	return render("renamed", map[string]any{"D": d, "Query": query, "Columns": columns})
}

func namesOf(columns []named) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}
