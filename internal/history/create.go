package history

import (
	"cmp"
	"strings"

	"asof/internal/engine"
)

// createStatements lay the table out as dbt does, and fill it.
func (r *recorder) createStatements() (statements []engine.Statement) {
	p := r.plan
	if r.result.Created {
		statements = append(statements, engine.Statement{Purpose: "begin again", SQL: "drop table " + p.History})
	} else if r.Table.Schema != "" {
		statements = append(statements, engine.Statement{Purpose: "create the schema", SQL: p.CreateSchema(r.Table)})
	}
	if !r.result.Created && r.table.Has(EventLog) {
		statements = append(statements, engine.Statement{Purpose: "drop the event log of a history that is gone", SQL: "drop table " + r.table.Companion(EventLog).SQL(p)})
	}
	var columns []engine.Column
	var values []string
	for _, cell := range r.newVersion() {
		columns, values = append(columns, cell.Column), append(values, cast(p, cell.value, cell.Type))
	}
	return append(statements, engine.Statement{
		Purpose: "create the history",
		SQL:     p.CreateTable(p.History, columns, "select "+strings.Join(values, ",\n  ")+"\nfrom "+p.Changes()+" as c"),
	})
}

// cell is a column of a new version, with its quoted name and its value in terms of the change c.
type cell struct {
	engine.Column
	value string
}

func (r *recorder) newVersion() (cells []cell) {
	p, meta := r.plan, r.Settings.Meta
	add := func(name string, t engine.Type, value string) {
		cells = append(cells, cell{engine.Column{Name: name, Type: t}, value})
	}
	for _, c := range p.Columns {
		add(c.StoredName, c.Type, c.restored(p, "c."+c.Alias))
	}
	times := p.clock
	if p.MayKeepDates && !p.Exists {
		times = p.updatedAt.Type
	}
	add(r.storedName(meta.ID), engine.TextType(), "c.version_id")
	add(r.storedName(meta.UpdatedAt), times, "c.updated_at")
	add(r.storedName(meta.ValidFrom), times, "c.starts_at")
	add(r.storedName(meta.ValidTo), times, cmp.Or(p.OpenEnd, "null"))
	if p.HasMarkers || p.Deletes == NewRecord {
		add(r.storedName(meta.IsDeleted), engine.TextType(), "case when c.outcome = 'deleted' then 'True' else 'False' end")
	}
	for _, d := range p.Derived {
		if d.isBeside() && d.Role == lastValue {
			add(d.Name, d.Type, d.Of.restored(p, "c."+d.Of.Alias))
		} else if d.isBeside() {
			add(d.Name, d.Type, "null")
		}
	}
	return cells
}
