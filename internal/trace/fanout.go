package trace

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
	"asof/internal/sqltree"
)

const keysShown = 3

// fanOut numbers the rows of the first source, and looks for a number that the joins repeat.
// Counts alone would miss a join that drops as many rows as it repeats.
func (s dissected) fanOut() (Finding, string) {
	if len(s.items) == 1 {
		return "", ""
	}
	s.items = slices.Clone(s.items)
	first := &s.items[0]
	first.whole = render("numbered", map[string]string{"Source": first.source, "Name": s.spelling(first)})
	repeated, copies := s.repeats(len(s.items))
	// A distinct or a qualify may well be there to take the copies out again.
	if repeated == 0 || s.Query.Qualify != nil || s.Query.Has("DISTINCT") {
		return "", ""
	}
	count := 2
	for ; count < len(s.items); count++ {
		if earlier, _ := s.repeats(count); earlier > 0 {
			break
		}
	}
	why := fmt.Sprintf("the join to %s makes %d rows of %d in %s%s", s.items[count-1].name(), copies, repeated, first.name(), s.repeatedKeys(count))
	if s.Query.Aggregates() {
		return FansOutInGroups, why
	}
	return FansOut, why
}

// spelling returns an item's name as the query has it, so that it is quoted only where it was.
func (s dissected) spelling(i *item) string {
	name := cmp.Or(i.Label(), "asof_first")
	if quoted := s.session.Quote(name); strings.Contains(i.source, quoted) {
		return quoted
	}
	return name
}

// filteredUpTo has those filters that need no later item.
func (s dissected) filteredUpTo(count int) rows {
	r := s.upTo(count, slices.DeleteFunc(slices.Clone(s.filters), func(filter *sqltree.Expr) bool { return !s.reads(s.upTo(count, filter)) })...)
	r.Filters = append(r.Filters, "asof_row is not null") // a right or full join adds rows without a number
	return r
}

func (s dissected) repeats(count int) (repeated, copies int64) {
	if engine.Scan(s.ctx, s.session, s.query("repeats", s.filteredUpTo(count)), &repeated, &copies) != nil {
		return 0, 0 // the select does not bear being taken apart, so nothing is known
	}
	return repeated, copies
}

func (s dissected) repeatedKeys(count int) string {
	join := s.items[count-1].join
	keys := slices.Clone(join.Using)
	for _, condition := range join.Condition.Conjuncts() {
		if condition.IsEquality() {
			keys = append(keys, s.oneLine(condition.Left))
		}
	}
	var examples []string
	err := engine.Each(s.ctx, s.session, s.query("repeated_keys", map[string]any{"Keys": keys, "Rows": s.filteredUpTo(count), "Limit": keysShown}), func(row *sql.Rows) error {
		values, targets, copies := make([]sql.NullString, len(keys)), []any{}, int64(0)
		for i := range values {
			targets = append(targets, &values[i])
		}
		err := row.Scan(append(targets, &copies)...)
		var parts []string
		for i, key := range keys {
			parts = append(parts, key+" = "+report.Spelt(values[i]))
		}
		examples = append(examples, fmt.Sprintf("%s matches %d", strings.Join(parts, " and "), copies))
		return err
	})
	if err != nil || len(keys) == 0 {
		return ""
	}
	return "; " + strings.Join(examples, ", ")
}
