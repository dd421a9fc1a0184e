package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/suggest"
)

// readRows takes plain rows with columns for the operation, the time and the sequence.
func (v *Events) readRows(ctx context.Context, l *ChangeLog, reader *Reader, r EventReading) (err error) {
	if l.files == nil {
		err = v.readTable(ctx, l, reader)
	} else {
		err = v.join(ctx, l.files)
	}
	if err != nil {
		return err
	}
	o, names := &v.Options, v.Names()
	if o.Operation == "" && slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "op") }) {
		o.Operation = "Op"
	}
	onlyLoads := l.files != nil && !slices.ContainsFunc(l.files, func(f *File) bool { return !f.isFullLoad() })
	if o.Time == "" || o.Operation == "" && !onlyLoads {
		return NotReached{fmt.Errorf("%s is not Debezium's JSON, so name the columns that give each row's operation and time with --op and --time, "+
			"and its order with --sequence; the columns are %s. (DMS writes their names only with AddColumnName, "+
			"and Debezium's messages must come without their keys.)", l.Name, strings.Join(names, ", "))}
	}
	var own []column
	for i, name := range append([]string{o.Time, o.Operation}, o.Sequence...) {
		c := column{cell: v.cast("null", engine.TextType())}
		if at := slices.IndexFunc(v.columns, func(c column) bool { return SameName(c.name, name) }); at >= 0 {
			c = v.columns[at]
		} else if i == 0 || !onlyLoads {
			return NotReached{fmt.Errorf("%s names %q, which is not a column of %s; %s", []string{"--time", "--op", "--sequence"}[min(i, 2)], name, l.Name, suggest.Hint(name, names))}
		}
		c.isExact, own = c.native != nil && c.native.Kind != engine.Text, append(own, c)
	}
	v.columns = slices.DeleteFunc(v.columns, func(c column) bool {
		isNamed := func(name string) bool { return SameName(name, c.name) }
		return slices.ContainsFunc(own, func(o column) bool { return o.name == c.name }) && !slices.ContainsFunc(r.Kept, isNamed)
	})
	v.hasArrival, v.hasLoads = l.files != nil, slices.ContainsFunc(l.files, (*File).isFullLoad)
	v.addPlace(own[0], own[1], own[2:])
	return nil
}

// addPlace gives each row its operation, time and sequence.
func (v *Events) addPlace(at, operation column, sequence []column) {
	var parts []string
	for _, c := range sequence {
		part := render("sortable", v.text(c))
		if c.native != nil && c.native.Kind == engine.Integer {
			part = "case when " + c.cell + " > 0 then " + render("number with its length", c.cell) + " else " + part + " end"
		}
		parts = append(parts, part)
	}
	v.rows = render("rows with their operation", map[string]any{"Rows": v.rows, "Operation": v.text(operation), "Parts": parts})
	v.addOwn(v.names.Operation, "operation", engine.TextType())
	givenTime := v.text(at)
	if at.native != nil && at.native.IsTime() {
		givenTime = at.cell
	}
	v.faults = append(v.faults,
		fault{when: "operation is null", value: "operation_as_given", says: func(given string) string {
			return fmt.Sprintf("the operation (%s) is %q; it must be I, U, D or T, or insert, update, delete or truncate", v.Options.Operation, given)
		}},
		fault{when: givenTime + " is null", value: "''", says: func(string) string { return "the time (" + at.name + ") is empty" }})
	if at.native == nil || !at.native.IsTime() {
		at.cell, at.native = render("time or epoch", v.text(at)), nil
	}
	v.columns = append(v.columns, column{name: v.names.Time, label: at.name, cell: at.cell, native: at.native, isExact: true, isOwn: true})
	if v.byTime, v.Ordering = len(sequence) == 0, "time"; v.byTime {
		if v.hasLoads {
			v.addOwn(v.names.Sequence, "case when is_load then '!' end", engine.TextType())
		}
		return
	}
	v.Ordering, v.hasArrival = strings.ToLower(strings.Join(v.Options.Sequence, ", ")), false
	v.addOwn(v.names.Sequence, "coalesce(sequence, '!')", engine.TextType())
	v.faults = append(v.faults, fault{when: "sequence is null and not is_load", value: "''", says: func(string) string {
		return "the sequence (" + strings.Join(v.Options.Sequence, ", ") + ") is empty"
	}})
}

// readTable takes a table's values as they are.
func (v *Events) readTable(ctx context.Context, l *ChangeLog, reader *Reader) (err error) {
	var dump *engine.Dump
	query := "select * from " + engine.ParseRelation(l.Table).SQL(reader.target)
	if l.copied != nil {
		dump = l.copied.Dump
	} else if _, err := reader.target.Describe(ctx, query); err != nil {
		return NotReached{fmt.Errorf("cannot read the table %s: %w", l.Table, err)}
	} else if reader.own != nil {
		path, err := l.Scratch.workingPath("table")
		if err == nil {
			dump, err = reader.target.Export(ctx, query, path, duckdb.Dialect().Name())
		}
		if err != nil {
			return err
		}
	}
	if dump != nil {
		if query, _, err = reader.Import(ctx, dump, engine.Relation{}, "events"); err != nil {
			return err
		}
	}
	columns, err := reader.Describe(ctx, query)
	cells := []string{"false as is_load"}
	for i, c := range columns {
		v.columns = append(v.columns, column{name: c.Name, cell: fmt.Sprint("u", i), native: &c.Type, isExact: true})
		cells = append(cells, reader.Quote(c.Name)+" as "+v.columns[i].cell)
	}
	v.rows = "select " + strings.Join(cells, ", ") + " from (" + query + ")"
	v.place = func(n int64) (string, error) { return fmt.Sprint(l.Name, ": row ", n), nil }
	return errors.Join(err, v.adoptNames(v.expected.Stored))
}
