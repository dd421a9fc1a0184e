package engine

import (
	"fmt"
	"strings"
)

// Statement is one step of a plan.
type Statement struct {
	Purpose string `json:"purpose"`
	SQL     string `json:"sql"`
	// Rows is how many rows the statement must write; zero leaves that unchecked.
	Rows int64 `json:"rows,omitempty"`
}

// ChangeSet says which versions to close and which to open. Its expressions
// call the history t and the relation of changes c.
type ChangeSet struct {
	History, Changes string

	// Closes pairs a change with the version that it ends.
	Closes              string
	EndColumn, EndValue string
	Closed              int64

	// Opens holds for a change that starts a version.
	Opens           string
	Columns, Values []string
	Opened          int64
}

// UpdateThenInsert applies a change set on an engine whose transactions span statements.
func UpdateThenInsert(set ChangeSet) []Statement {
	var statements []Statement
	if set.Closed > 0 {
		statements = append(statements, Statement{
			Purpose: "close the versions that ended",
			SQL: fmt.Sprintf("update %s as t\nset %s = %s\n", set.History, set.EndColumn, set.EndValue) +
				fmt.Sprintf("from %s as c\nwhere %s", set.Changes, set.Closes),
			Rows: set.Closed,
		})
	}
	if set.Opened > 0 {
		statements = append(statements, Statement{
			Purpose: "open the new versions",
			SQL: fmt.Sprintf("insert into %s (%s)\n", set.History, strings.Join(set.Columns, ", ")) +
				fmt.Sprintf("select %s\nfrom %s as c\nwhere %s", strings.Join(set.Values, ", "), set.Changes, set.Opens),
			Rows: set.Opened,
		})
	}
	return statements
}
