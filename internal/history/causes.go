package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"asof/internal/engine"
)

// The latest versions tell what goes on now, and this many tell it well enough.
const versionsSampled = 2000

// SoleCauses looks at the latest changes, and counts for each column those in which it alone differs.
// A change in which none differs is put down to updated_at.
func (s Subject) SoleCauses(ctx context.Context) (causes map[string]int64, changes int64, err error) {
	in := s.sketch()
	names := engine.Names(s.Columns)
	if last := s.Table.Last; last != nil { // this leaves out the derived columns
		names = slices.DeleteFunc(names, func(name string) bool {
			return !slices.ContainsFunc(last.Columns, func(c LedgerColumn) bool { return c.Name == name })
		})
	}
	culprits := []string{s.Settings.UpdatedAt}
	for _, text := range s.compared(names) {
		if i := findColumn(names, text); i >= 0 && i != findColumn(names, s.Settings.UpdatedAt) {
			column, _ := s.Table.Column(names[i])
			in.Checks = append(in.Checks, value{Alias: fmt.Sprint("x", len(culprits)), Stored: in.Exact("t."+in.Quote(column.Name), column.Type)})
			culprits = append(culprits, column.Name)
		} else if i < 0 { // an expression may be the cause
			culprits[0] = ""
		}
	}
	causes = map[string]int64{}
	err = engine.Each(ctx, s.Table.session, render("sole causes", map[string]any{"In": in, "Sample": versionsSampled}), func(row *sql.Rows) error {
		var culprit sql.NullInt64
		var count int64
		err := row.Scan(&culprit, &count)
		if changes += count; culprit.Valid && culprits[culprit.Int64] != "" {
			causes[culprits[culprit.Int64]] = count
		}
		return err
	})
	if err != nil {
		return nil, 0, fmt.Errorf("cannot read %s: %w", s.Table.Relation, err)
	}
	return causes, changes, nil
}
