package engine

import (
	"context"
	"fmt"
	"regexp"
)

// Warehouse is the part of a Session that Trino and Snowflake share. Neither has indexes, row identity, or one view of the data for a whole run.
type Warehouse struct{ PlainSpelling }

// RowID implements Dialect.
func (Warehouse) RowID(Entry, []Column) string { return "" }

func (Warehouse) findsByKey() {}

// FindsByKey reports that an open version is best found again by its key.
func FindsByKey(d Dialect) bool {
	_, does := d.(interface{ findsByKey() })
	return does
}

// CreateIndex implements Dialect.
func (Warehouse) CreateIndex(Index) string { return "" }

// Rename names the new place in full, or the table would move to the session's schema.
func (w Warehouse) Rename(kind string, from Relation, to string) string {
	return fmt.Sprintf("alter %s %s rename to %s", kind, from.join(w.Quote), from.Beside(to).join(w.Quote))
}

// Overwrite is a merge, which fails where repeated ids would let an update pick any of two values.
func (Warehouse) Overwrite(o Overwrite) string {
	return fmt.Sprintf("merge into %s as t\nusing (\n%s\n) as c ", o.Table, o.Query) +
		fmt.Sprintf("on %s = c.row_id\nwhen matched then update set %s", o.Row, o.assignments())
}

// Indexes implements Session.
func (Warehouse) Indexes(context.Context, Relation) ([]string, error) { return nil, nil }

// Dependents are none, because a view finds its table by name.
func (Warehouse) Dependents(context.Context, Relation, []string) (drop, restore []Statement, err error) {
	return nil, nil, nil
}

// QuickCount cannot be certain, since each statement sees what others have committed by then.
func (Warehouse) QuickCount(context.Context, string) (int64, error) { return 0, nil }

// TuneForLargeJoins implements Session.
func (Warehouse) TuneForLargeJoins(context.Context) error { return nil }

// SetDataType is Dialect.ChangeType in the standard's words.
func SetDataType(table, column, typeName string) string {
	return "alter table " + table + " alter column " + column + " set data type " + typeName
}

// TypeChangeIn reads a statement of SetDataType, for an engine that must carry out some of those by a rewrite.
func TypeChangeIn(statement string) (table, column, typeName string, isOne bool) {
	parts := setDataType.FindStringSubmatch(statement)
	if parts == nil {
		return "", "", "", false
	}
	return parts[1], parts[2], parts[3], true
}

var setDataType = regexp.MustCompile(`^alter table (.+) alter column (".+") set data type (.+)$`)
