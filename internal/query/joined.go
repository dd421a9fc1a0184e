package query

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"asof/dbt"
	"asof/internal/engine"
	"asof/internal/history"
)

// joined gives the package's join. What the n-th lookup adds has the prefix asof_n_, and added has its columns.
func joined(ctx context.Context, w *work, facts *openFacts, lookups []*lookup, added []dbt.Arguments) (string, error) {
	// An expression is worked out once, as a column. A column is not copied, since the join would carry both.
	var computed []named
	asColumn := func(value string) string {
		if slices.ContainsFunc(facts.columns, func(c engine.Column) bool { return facts.session.Quote(c.Name) == value }) {
			return value
		}
		name := freeName(fmt.Sprint("asof_computed_", len(computed)), engine.Names(facts.columns))
		computed = append(computed, named{history.Term{SQL: value}, name})
		return name
	}
	histories := make([]dbt.Arguments, len(lookups))
	for i, l := range lookups {
		for _, name := range engine.Names(facts.columns) {
			if strings.HasPrefix(strings.ToLower(name), prefixOf(i)) {
				return "", fmt.Errorf("the facts have a column %q, and the join keeps names that begin with %s for itself; rename it", name, prefixOf(i))
			}
		}
		var on []string
		for _, part := range l.compared {
			on = append(on, asColumn(part))
		}
		histories[i] = l.History.arguments(dbt.Arguments{"prefix": prefixOf(i), "on": on, "key": l.stored, "time": asColumn(l.onClock)})
		maps.Copy(histories[i], added[i])
		if l.NoStretch {
			histories[i]["before_first"] = "null"
		}
		if err := l.History.chooseMethod(ctx, w, histories[i], fmt.Sprint("periods_", i)); err != nil {
			return "", err
		}
		if isEmbedded(facts.session) { // far quicker to write than text
			histories[i]["match_type"] = "enum('" + strings.Join(matchValues(), "', '") + "')"
		}
	}
	prepared := render("prepared facts", map[string]any{"From": facts.from, "Computed": computed})
	return lookups[0].History.macro("join", dbt.Arguments{"facts": "(" + prepared + ") as prepared", "history": histories})
}

func prefixOf(lookup int) string { return fmt.Sprint("asof_", lookup, "_") }

// chooseMethod adds to a join's arguments the choice that the macro makes under dbt. But an engine's own
// ASOF JOIN is no slower than a range join and the look for a long key, so a command takes it at once.
// For any other join it stores the periods: they are then joined faster, and all checked for overlaps.
func (h *History) chooseMethod(ctx context.Context, w *work, arguments dbt.Arguments, purpose string) error {
	arguments["method"] = "sort"
	if native, err := h.macro("has_asof_join", dbt.Arguments{"key": h.exactKey()}); native == "True" || err != nil {
		return err
	}
	periods, err := h.macro("lay_out", arguments)
	if err != nil {
		return err
	}
	if arguments["laid_out"], err = w.keep(ctx, purpose, periods); err != nil {
		return err
	}
	query, err := h.macro("find_long_key", dbt.Arguments{"history": dbt.Arguments{"relation": h.from(), "key": h.exactKey()}})
	found := 0
	if err == nil {
		err = engine.Scan(ctx, h.session, query, &found)
	}
	if found == 0 {
		arguments["method"] = "range"
	}
	return h.failure(err)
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
			if isShared || engine.HasName(namesOf(shown), name) {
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
			show(column.Name, source, engine.HasName(append(others, own...), column.Name))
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
