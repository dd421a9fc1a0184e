package engine

import (
	"fmt"
	"strings"
)

// Sieve keeps the few rows of a query that matter and counts the rest, in one pass.
//
// The result has the column CountBy, then copies, then Columns. A row that is kept
// has its values; equal ones may be folded into one. The others become a row for
// each value of CountBy, whose Columns are NULL.
type Sieve struct {
	Query string
	// Keep is a condition on the query's columns, and the others are names of them.
	Keep, CountBy string
	Columns       []string
	// OrderBy is the column in whose order the kept rows are best written.
	OrderBy string
	// NarrowRows, if the query joins a side of about 100 bytes a row, is the number of those rows.
	NarrowRows int64
}

// GroupByColumns is a sieve for an engine that works a column at a time, where a NULL costs next to nothing.
func GroupByColumns(sieve Sieve) string {
	kept, positions := make([]string, len(sieve.Columns)), make([]string, len(sieve.Columns))
	for i, name := range sieve.Columns {
		kept[i], positions[i] = fmt.Sprintf("case when is_kept then %s end as %[1]s", name), fmt.Sprint(i+3)
	}
	return fmt.Sprintf("select %s, count(*) as copies,\n  %s\n", sieve.CountBy, strings.Join(kept, ",\n  ")) +
		fmt.Sprintf("from (select *, %s as is_kept from (\n%s\n) as sifted) as flagged\n", sieve.Keep, sieve.Query) +
		"group by 1, " + strings.Join(positions, ", ")
}
