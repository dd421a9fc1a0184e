package source

import (
	"context"
	"database/sql"
	"fmt"

	"asof/internal/engine"
)

// Keys of several columns are looked for among the first few, where they usually stand.
const pairedColumns = 6

// KeyCandidates returns the columns that have a value of their own in each row,
// or else such pairs or triples of columns.
func (e *Extract) KeyCandidates(ctx context.Context) ([][]string, error) {
	texts := make([]string, len(e.columns))
	var sets [][]int
	for i, c := range e.columns {
		texts[i], sets = e.text(c), append(sets, []int{i})
	}
	for size := 1; size <= 3 && len(sets) > 0; size++ {
		candidates := make([]string, len(sets))
		var larger [][]int
		for i, set := range sets {
			candidates[i] = fmt.Sprint("t", set[0])
			for _, position := range set[1:] {
				candidates[i] = fmt.Sprintf("(%s, t%d)", candidates[i], position)
			}
			for next := set[size-1] + 1; next < min(len(texts), pairedColumns); next++ {
				larger = append(larger, append(set[:size:size], next))
			}
		}
		var keys [][]string
		query := render("candidate keys", map[string]any{"Rows": e.rows, "Texts": texts, "Candidates": candidates})
		err := engine.Each(ctx, e.session, query, func(row *sql.Rows) error {
			var i int
			err := row.Scan(&i)
			keys = append(keys, e.namesAt(sets[i]))
			return err
		})
		if err != nil || keys != nil {
			return keys, e.Explain(err)
		}
		sets = larger
	}
	return nil, nil
}

func (e *Extract) namesAt(positions []int) []string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = e.columns[position].name
	}
	return names
}
