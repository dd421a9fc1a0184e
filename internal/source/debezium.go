package source

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"asof/internal/engine"
)

// envelope is as much of one of Debezium's events as tells what the files are.
type envelope struct {
	Payload *envelope                  `json:"payload"`
	Op      *string                    `json:"op"`
	Before  json.RawMessage            `json:"before"`
	After   json.RawMessage            `json:"after"`
	Source  map[string]json.RawMessage `json:"source"`
}

func (e *envelope) table() (name string) {
	_ = json.Unmarshal(e.Source["table"], &name) // it may have none
	return name
}

// firstEnvelope returns nil unless the file begins with one of Debezium's events. Tombstones alone make a file empty.
func firstEnvelope(f *File) (first *envelope, isEmpty bool, err error) {
	err = f.read(func(r *os.File) error {
		decoder := json.NewDecoder(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		if head, _ := f.head(4096); bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
			_, _ = decoder.Token()
		}
		for {
			var members map[string]json.RawMessage
			if !decoder.More() {
				_, end := decoder.Token()
				isEmpty = end == nil || errors.Is(end, io.EOF)
				return nil
			}
			if isObject := decoder.Decode(&members) == nil; !isObject {
				return nil
			}
			if members == nil || string(members["payload"]) == "null" && len(members) <= 2 {
				continue
			}
			whole, _ := json.Marshal(members)
			e := new(envelope)
			_ = json.Unmarshal(whole, e) // what is not an event lacks the fields
			if e = cmp.Or(e.Payload, e); e.Op != nil && (e.Source != nil || e.Before != nil || e.After != nil) {
				first = e
			}
			return nil
		}
	})
	return first, isEmpty, err
}

// position names the fields of an event's source that order the events of its connector.
func (e *envelope) position() []string {
	for _, fields := range [][]string{
		{"commit_lsn", "change_lsn", "event_serial_no"}, // SQL Server and Db2
		{"file", "pos", "row"},                          // MySQL and MariaDB
		{"lsn"},                                         // PostgreSQL
		{"scn", "rs_id", "ssn"},                         // Oracle
	} {
		if e.Source[fields[0]] != nil {
			return fields
		}
	}
	return nil
}

// debezium is the reading of Debezium's files, through a table of their envelopes.
type debezium struct {
	*Events
	typeOf func(string) *engine.Type
	// fields has one for each key of the rows, in the order of the columns.
	fields []*field
	// omits is set if some row may have a placeholder for a value.
	omits bool
}

func (v *Events) readDebezium(ctx context.Context, l *ChangeLog, r EventReading) error {
	if v.Options.Operation != "" || v.Options.Time != "" {
		return NotReached{errors.New("--op and --time are for plain rows; Debezium's events say both themselves")}
	}
	d := &debezium{Events: v, typeOf: r.TypeOf}
	position := v.Options.Sequence
	for _, name := range position {
		if l.first.Source[name] == nil && name != "ts_ms" {
			return NotReached{fmt.Errorf("--sequence names %q, which is not a field of the events' source", name)}
		}
	}
	if position == nil {
		position = l.first.position()
	}
	if v.byTime = position == nil || position[0] == "ts_ms"; v.byTime {
		position = nil
	}
	v.hasArrival, v.Ordering = v.byTime, cmp.Or(strings.Join(position, ", "), "time")
	if err := d.stage(ctx, l.files, position); err != nil {
		return err
	}
	if err := d.findFields(ctx); err != nil {
		return err
	}
	if err := d.admitTables(ctx); err != nil {
		return fmt.Errorf("%s: %w", l.Name, err)
	}
	if err := d.addColumns(ctx); err != nil {
		return fmt.Errorf("%s: %w", l.Name, err)
	}
	d.addPlace()
	return nil
}

// admitTables keeps another table's events out of the history. One that was renamed, or is a shard, has most of its columns.
func (d *debezium) admitTables(ctx context.Context) error {
	known := d.Options.Tables
	tables, err := engine.Strings(ctx, d.session, render("debezium tables", d.scratch))
	others := slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return slices.Contains(known, table) })
	missing := slices.DeleteFunc(slices.Clone(d.expected.Previous), func(name string) bool {
		return slices.ContainsFunc(d.fields, func(f *field) bool { return SameName(name, f.key) })
	})
	switch {
	case err != nil || len(others) == 0:
		return err
	case len(tables) > 1:
		return fmt.Errorf("the events are of several tables (%s), and a history is of one; apply each table's events on their own",
			strings.Join(tables[:min(len(tables), 5)], ", "))
	case known != nil && 2*len(missing) >= len(d.expected.Previous):
		return NotReached{fmt.Errorf("the history is that of %s, and these events are of %s and lack %s; give them a history of their own with --as",
			known[len(known)-1], others[0], strings.Join(missing, ", "))}
	}
	d.Options.Tables = slices.Concat(known, others)
	return nil
}

// stage reads each file once.
func (d *debezium) stage(ctx context.Context, files []*File, position []string) error {
	source := map[string]string{}
	for _, name := range append([]string{"ts_ms", "ts_us", "ts_usec", "snapshot", "db", "schema", "table", "sequence"}, position...) {
		source[name] = "VARCHAR"
	}
	sourceJSON, _ := json.Marshal(source) // plain data, which always encodes
	event := `"op": "VARCHAR", "before": "JSON", "after": "JSON", "ts_ms": "VARCHAR", "source": ` + string(sourceJSON)
	data := map[string]any{
		"Structure": d.session.Literal(`{` + event + `, "payload": {` + event + `}, "schema": {"fields": [{"field": "VARCHAR", "fields": "JSON"}]}}`),
		"IsLSN":     slices.Equal(position, []string{"lsn"}), "Largest": longestLine / 4,
	}
	quoted := make([]string, len(position))
	for i, name := range position {
		quoted[i] = d.session.Quote(name)
	}
	data["Position"] = quoted
	var into string
	d.scratch, into = d.session.Scratch(engine.Relation{}, "envelopes")
	texts, counts := make([]*jsonFile, len(files)), make([]int64, len(files))
	for i, f := range files {
		err := d.stageFile(ctx, f, into, data)
		if err == nil {
			err = engine.Scan(ctx, d.session, "select count(*) from "+d.scratch, &counts[i])
		}
		texts[i], into = &jsonFile{text: *f, isArray: data["Format"] == "array"}, "insert into "+d.scratch
		if err != nil {
			return fmt.Errorf("%s: %w", f.Name, cmp.Or(texts[i].eachValue(func(json.RawMessage, func() int) bool { return true }), err))
		}
	}
	d.number, d.size = "n", 200*counts[len(counts)-1]
	d.place = func(n int64) (string, error) {
		return placeAmong(files, counts, n, func(i int, n int64) (string, error) { return texts[i].place(n) })
	}
	return nil
}

// stageFile tries a line for each event first, because such a file is read in parallel.
func (d *debezium) stageFile(ctx context.Context, f *File, into string, data map[string]any) error {
	head, err := f.head(4096)
	if err == nil {
		data["Path"], err = f.sqlPath(d.session)
	}
	if err != nil {
		return err
	}
	formats := []string{"newline_delimited", "unstructured"}
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		formats = []string{"array"}
	}
	for _, data["Format"] = range formats {
		if _, err = d.session.Exec(ctx, into+"\n"+render("debezium envelopes", data)); err == nil {
			break
		}
	}
	return err
}

// findFields takes the rows' keys from the rows, and their types from the schemas if there are any.
func (d *debezium) findFields(ctx context.Context) error {
	var marks []string
	for _, mark := range []string{unavailable, unavailableBytes, unavailableNumbers[:16], unavailableUUID} {
		marks = append(marks, d.session.Literal(mark))
	}
	err := engine.Each(ctx, d.session, render("debezium layouts", map[string]any{"Table": d.scratch, "Marks": marks}), func(row *sql.Rows) error {
		var layout []byte
		var omits bool
		if err := row.Scan(&layout, &omits); err != nil {
			return err
		}
		d.omits = d.omits || omits
		decoder := json.NewDecoder(bytes.NewReader(layout))
		_, err := decoder.Token()
		for err == nil && decoder.More() && len(d.fields) <= mostColumns {
			var key json.Token
			var kind any
			if key, err = decoder.Token(); err == nil {
				err = decoder.Decode(&kind)
				d.field(fmt.Sprint(key)).see(kind)
			}
		}
		if len(d.fields) > mostColumns {
			return errTooManyColumns
		}
		return err
	})
	if err != nil {
		return err
	}
	return engine.Each(ctx, d.session, render("debezium schemas", d.scratch), func(row *sql.Rows) error {
		var id string
		var text []byte
		var schemas []fieldSchema
		if err := row.Scan(&id, &text); err != nil {
			return err
		}
		if err := json.Unmarshal(text, &schemas); err != nil {
			return fmt.Errorf("the schema of some events is not Kafka Connect's: %w", err)
		}
		for _, schema := range schemas {
			schema.id = id
			f := d.field(schema.Field)
			f.schemas = append(f.schemas, schema)
		}
		return nil
	})
}

func (d *debezium) field(key string) *field {
	at := slices.IndexFunc(d.fields, func(f *field) bool { return f.key == key })
	if at < 0 {
		at, d.fields = len(d.fields), append(d.fields, &field{key: key, cell: fmt.Sprint("v", len(d.fields)), kinds: map[string]bool{}})
	}
	return d.fields[at]
}

func (d *debezium) addColumns(ctx context.Context) error {
	if d.fields == nil { // as in a truncate
		for _, name := range d.expected.Previous {
			d.field(name)
		}
	}
	pointers, key := []string{}, []string{}
	for _, f := range d.fields {
		pointers = append(pointers, d.session.Literal(pointer(f.key)))
		if slices.ContainsFunc(d.expected.Key, func(name string) bool { return SameName(name, f.key) }) {
			key = append(key, pointers[len(pointers)-1])
		}
		d.columns = append(d.columns, column{name: f.key, isExact: true})
	}
	d.rows = render("debezium rows", map[string]any{"Table": d.scratch, "Pointers": append(pointers, "'/'"), "Key": key})
	if err := d.adoptNames(d.expected.Stored); err != nil {
		return err
	}
	var leftOut []string
	for i, f := range d.fields {
		if d.omits {
			isLeftOut := f.cell + " in (" + d.placeholders() + ")"
			leftOut = append(leftOut, "case when "+isLeftOut+" then "+d.session.Literal(d.columns[i].name+"|")+" end")
			f.cell = "(case when not " + isLeftOut + " then " + f.cell + " end)"
		}
		if err := d.decode(ctx, f, &d.columns[i]); err != nil {
			return err
		}
	}
	if d.omits {
		d.addOwn(d.names.Unchanged, "case when operation = 'upsert' then concat('|', "+strings.Join(leftOut, ", ")+") end", engine.TextType())
	}
	return nil
}

// What stands for a large value that an update did not change: in text, bytes, an array of numbers and one of UUIDs.
const (
	unavailable        = "__debezium_unavailable_value"
	unavailableBytes   = "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
	unavailableNumbers = "[95,95,100,101,98,101,122,105,117,109,95,117,110,97,118,97,105,108,97,98,108,101,95,118,97,108,117,101]"
	unavailableUUID    = "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
)

func (d *debezium) placeholders() string {
	all := []string{
		unavailable, unavailableBytes, unavailableNumbers, `["` + unavailable + `"]`, `["` + unavailableBytes + `"]`, `["` + unavailableUUID + `"]`,
		`{"` + unavailable + `":"` + unavailable + `"}`,
	}
	for i, text := range all {
		all[i] = d.session.Literal(text)
	}
	return strings.Join(all, ", ")
}

func (d *debezium) addPlace() {
	d.addOwn(d.names.Operation, "operation", engine.TextType())
	d.addOwn(d.names.Time, "make_timestamp(microseconds)", engine.TimestampType())
	always := func(text string) func(string) string { return func(string) string { return text } }
	faults := []fault{
		{when: "op is null", value: "''", says: always("this is not a change event: it has no op")},
		{when: "operation is null", value: "op", says: func(op string) string { return fmt.Sprintf("the op is %q; it must be c, r, u, d or t", op) }},
		{when: "operation <> 'truncate' and is_row is not true", value: "if(op = 'd', 'before', 'after')", says: func(member string) string {
			return "the event has no row in " + member
		}},
		{when: "microseconds is null", value: "''", says: always("the event has no time (source.ts_ms)")},
	}
	if !d.byTime {
		d.addOwn(d.names.Sequence, "coalesce(position, '!')", engine.TextType())
		faults = append(faults, fault{when: "position is null and not is_copy", value: "''", says: always(
			"the event has no position (" + d.Ordering + " in its source); to order all events by time, give --sequence ts_ms")})
	}
	d.faults = append(faults, d.faults...)
}
