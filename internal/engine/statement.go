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

// Write is statements on a history and on the tables beside it.
type Write struct {
	Statements []Statement
	// ID is the history's quoted column of version ids, and Touched a query of the ids of all versions
	// that the statements change or read. Both may be empty. They spare some engines a copy of the whole table.
	ID, Touched string
	// GoesOn is set if a later Write belongs to the same run.
	GoesOn bool
}

// InTurn is Session.Together on an engine whose transactions span statements.
func InTurn(write Write, execute func(Statement) error) error {
	for _, statement := range write.Statements {
		if err := execute(statement); err != nil {
			return err
		}
	}
	return nil
}

// ChangeSet says which versions to close and which to open. Its expressions
// call the history t and the relation of changes c.
type ChangeSet struct {
	History, Changes string

	// Closes pairs a change with the version that it ends.
	Closes              string
	EndColumn, EndValue string
	Closed              int64
	// IsByKey is set if Closes relies on no id or row identity.
	IsByKey bool
	// Among may be a condition on t that few rows meet, and all that are closed.
	Among string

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

// Overwrite gives some rows of a table t new values from a query c.
type Overwrite struct {
	Table, Query string
	// Row identifies a row of t, and the query's column row_id holds that.
	Row             string
	Columns, Values []string
	// Scattered is set if the rows are a small part of the table.
	Scattered bool
	// Among may be a condition on t that those rows meet, and by which an engine finds them sooner.
	Among string
}

func (o Overwrite) assignments() string {
	sets := make([]string, len(o.Columns))
	for i, column := range o.Columns {
		sets[i] = column + " = " + o.Values[i]
	}
	return strings.Join(sets, ", ")
}

// UpdateInPlace is the plain way to overwrite.
func UpdateInPlace(o Overwrite) string {
	return fmt.Sprintf("update %s as t\nset %s\n", o.Table, o.assignments()) +
		fmt.Sprintf("from (\n%s\n) as c\nwhere %s = c.row_id", o.Query, o.Row)
}
