package source

import (
	"context"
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
		var rows int64
		counts, targets := make([]int64, len(sets)), []any{&rows}
		candidates := make([]string, len(sets))
		for i, set := range sets {
			targets, candidates[i] = append(targets, &counts[i]), fmt.Sprint("t", set[0])
			for _, position := range set[1:] {
				candidates[i] = fmt.Sprintf("(%s, t%d)", candidates[i], position)
			}
		}
		query := render("distinct values", map[string]any{"Rows": e.rows, "Texts": texts, "Candidates": candidates})
		if err := engine.Scan(ctx, e.session, query, targets...); err != nil {
			return nil, e.Explain(err)
		}
		var keys [][]string
		var larger [][]int
		for i, set := range sets {
			if counts[i] == rows {
				keys = append(keys, e.namesAt(set))
			}
			for next := set[len(set)-1] + 1; next < min(len(texts), pairedColumns); next++ {
				larger = append(larger, append(set[:size:size], next))
			}
		}
		if keys != nil {
			return keys, nil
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
