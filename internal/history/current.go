package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// currentTable is the Type 4 table, which has the open version of each live key. It fills sql/current.sql.
type currentTable struct {
	*plan
	Table *Table
	Name  string
	// Kept are the columns' quoted names, and ID is that of the version's id.
	Kept []string
	ID   string
	// IsLive selects the rows of the history t that belong in it.
	IsLive  string
	AllKeys bool
	// Rebuild is set if the run's keys are rebuilt.
	Rebuild *rebuilding

	wanted []engine.Column
}

// currentStatements come last, and copy from the history as the run leaves it.
func (r *recorder) currentStatements(ctx context.Context) ([]engine.Statement, error) {
	var former string
	if r.table.Last != nil {
		former = r.table.Last.Settings.CurrentTable
	}
	name := r.Settings.CurrentTable
	if former != "" && !strings.EqualFold(former, name) {
		r.result.Notes = append(r.result.Notes, fmt.Sprintf("the current table %s is no longer kept", former))
	}
	if name == "" {
		return nil, nil
	}
	c, err := r.planCurrent(ctx)
	if err != nil {
		return nil, err
	}
	if !c.Table.Exists() {
		c.AllKeys = true
		return []engine.Statement{{Purpose: "create the current table", SQL: render("create current", c)}}, nil
	}
	if !strings.EqualFold(former, name) || !c.Table.isLaidOutAsCurrent(r.Settings.Meta) {
		return nil, notOurs(c.Table.Relation)
	}
	rows := r.before.live
	if !r.before.isAssumed {
		if err := engine.Scan(ctx, r.session, "select count(*) from "+c.Name, &rows); err != nil {
			return nil, fmt.Errorf("cannot read the current table: %w", err)
		}
	}
	c.AllKeys = c.AllKeys || rows != r.before.live
	statements, err := c.alterStatements(ctx)
	if c.AllKeys = c.AllKeys || statements != nil; !c.AllKeys && c.Rebuild == nil && r.result.acted() == 0 {
		return nil, err
	}
	return append(statements,
		engine.Statement{Purpose: "take what changed out of the current table", SQL: render("clear current", c)},
		engine.Statement{Purpose: "fill the current table", SQL: render("fill current", c)}), err
}

func notOurs(table engine.Relation) error {
	return refuse("current_table (--current-table) names %s, which exists and was not made for this history; choose another name, or drop that one", table)
}

// isLaidOutAsCurrent tells the table that asof made from one that took its name since.
func (t *Table) isLaidOutAsCurrent(meta MetaColumns) bool {
	has := func(name string) bool { return engine.IndexOfName(engine.Names(t.Columns), name) >= 0 }
	return has(meta.ID) && has(meta.ValidFrom) && !has(meta.ValidTo) && !has(meta.UpdatedAt) && t.Last == nil
}

func (r *recorder) planCurrent(ctx context.Context) (c *currentTable, err error) {
	p, s := r.plan, r.Settings
	if IsCompanion(s.CurrentTable) || strings.EqualFold(s.CurrentTable, r.table.Name) || len(s.CurrentTable) > engine.LongestName || strings.Contains(s.CurrentTable, ".") {
		return nil, refuse("current_table (--current-table) needs a name of its own, of at most %d bytes and with no schema: it stands beside the history", engine.LongestName)
	}
	c = &currentTable{plan: p, ID: r.storedName(s.Meta.ID), IsLive: r.isOpen("t."), Rebuild: r.rebuild}
	c.AllKeys = !r.isUntouched() || slices.ContainsFunc(p.Columns, func(c column) bool { return c.changesType() || c.scd != r.formerType(c) })
	if c.Table, err = Open(ctx, r.session, r.Table.Beside(p.Fold(s.CurrentTable))); errors.As(err, new(*Refusal)) {
		return nil, notOurs(r.Table.Beside(s.CurrentTable))
	} else if err != nil {
		return nil, err
	}
	c.Name = c.Table.SQL(p)
	if p.HasMarkers || p.Deletes == NewRecord {
		c.IsLive += " and not " + marks(p.AsText("t."+r.storedName(s.Meta.IsDeleted)))
	}
	var names []string
	for _, column := range p.Columns {
		names = append(names, column.stored.Name)
	}
	chosen := map[int]bool{}
	for _, text := range s.CurrentColumns {
		if chosen[findColumn(names, text)] = true; chosen[-1] {
			return nil, noSuchColumn("current_columns (--current-column; give it again to replace the list)", text, names)
		}
	}
	for _, text := range s.Key {
		chosen[findColumn(names, text)] = true
	}
	for i, column := range p.Columns {
		if chosen[i] || len(s.CurrentColumns) == 0 {
			c.wanted = append(c.wanted, engine.Column{Name: names[i], Type: column.Type})
		}
	}
	c.wanted = append(c.wanted,
		engine.Column{Name: r.table.spelling(s.Meta.ID), Type: engine.TextType()},
		engine.Column{Name: r.table.spelling(s.Meta.ValidFrom), Type: p.clock})
	for _, column := range c.wanted {
		c.Kept = append(c.Kept, p.Quote(column.Name))
	}
	return c, nil
}

// Selected lists the history's columns in the types that the current table has.
func (c *currentTable) Selected() string {
	selected := make([]string, len(c.wanted))
	for i, column := range c.wanted {
		selected[i] = cast(c.plan, "t."+c.Kept[i], column.Type) + " as " + c.Kept[i]
	}
	return strings.Join(selected, ", ")
}

// alterStatements change the table in place, so that its grants and views stay.
func (c *currentTable) alterStatements(ctx context.Context) ([]engine.Statement, error) {
	var steps, disturbed []string
	for _, stored := range c.Table.Columns {
		i := slices.IndexFunc(c.wanted, func(wanted engine.Column) bool { return wanted.Name == stored.Name })
		if i < 0 {
			steps = append(steps, "alter table "+c.Name+" drop column "+c.Quote(stored.Name))
		} else if c.TypeName(stored.Type) != c.TypeName(c.wanted[i].Type) {
			steps = append(steps, c.ChangeType(c.Name, c.Kept[i], c.wanted[i].Type))
		} else {
			continue
		}
		disturbed = append(disturbed, stored.Name)
	}
	for i, wanted := range c.wanted {
		if !slices.Contains(engine.Names(c.Table.Columns), wanted.Name) {
			steps = append(steps, "alter table "+c.Name+" add column "+c.Kept[i]+" "+c.TypeName(wanted.Type))
		}
	}
	if steps == nil {
		return nil, nil
	}
	alter := []engine.Statement{{Purpose: "change the current table's columns", SQL: strings.Join(steps, ";\n")}}
	if disturbed == nil {
		return alter, nil
	}
	drop, restore, err := c.Table.session.Dependents(ctx, c.Table.Relation, disturbed)
	return slices.Concat(drop, alter, restore), err
}
