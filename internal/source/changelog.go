package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/report"
)

// ChangeLog is some files of change events, or a table of them. Close removes the working copies.
type ChangeLog struct {
	Name, Checksum string
	// Table is the one that the events are in, or for Debezium's the one that they are about.
	Table string
	// Scratch holds the working copies that belong to no one file.
	Scratch File

	files  []*File
	copied *Copy
	// first is the first event, if the files are Debezium's.
	first *envelope
}

// EventOptions say how to read a change log. The ledger stores them as JSON.
type EventOptions struct {
	IsDebezium bool `json:"debezium,omitempty"`
	// Tables are those that Debezium's events have been about.
	Tables []string `json:"tables,omitempty"`
	// These name columns. For Debezium, Sequence names fields of an event's source.
	Operation string   `json:"op,omitempty"`
	Time      string   `json:"time,omitempty"`
	Sequence  []string `json:"sequence,omitempty"`
	// Encoded has one of Encodings for each column whose events do not tell it.
	Encoded map[string]string `json:"encoded,omitempty"`
}

// EventNames are the names for the columns that Events adds to the row.
type EventNames struct{ Operation, Time, Sequence, Unchanged, Arrival string }

// EventReading is all that a change log is read by.
type EventReading struct {
	EventOptions
	How      How
	Expected Expected
	Names    EventNames
	// Kept has the columns that belong to the row even if they also give its time or sequence.
	Kept []string
	// TypeOf returns the type that a column is stored or declared as, or nil.
	TypeOf func(column string) *engine.Type
}

// Events is a change log as one extract, with a row for each event.
type Events struct {
	*Extract
	// Options are those to remember, with what the events showed.
	Options EventOptions
	// Ordering says what the sequence is made of.
	Ordering string
	Notes    []string

	names EventNames
	// unguarded is the query of the cells, without the test for faults.
	unguarded string
	faults    []fault
	// byTime is set if there is no sequence, and hasArrival if events at one time have an order even so.
	byTime, hasArrival bool
	// hasLoads is set if some file is one of DMS's full load.
	hasLoads bool
	scratch  string
}

// fault is a way in which an event can be malformed. Value is what the message shows of it.
type fault struct {
	when, value string
	says        func(value string) string
	// showsItself is set if the fault makes the query fail without a test.
	showsItself bool
}

// OpenChangeLog opens files, and those below folders. Pipes are copied.
func OpenChangeLog(paths []string, stdin io.Reader, how How) (l *ChangeLog, err error) {
	l = &ChangeLog{}
	for _, given := range paths {
		found, err := filesOf(given)
		for _, path := range found {
			if err == nil {
				err = l.add(path, stdin, how)
			}
		}
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	if l.Name = paths[0]; len(l.files) > 0 {
		l.Name, l.Checksum = l.files[0].Name, l.files[len(l.files)-1].Checksum
	}
	if len(l.files) > 1 {
		l.Name += " and " + report.Counted(int64(len(l.files)-1), "more file")
	}
	return l, nil
}

// ChangeLogOf takes a copy of a server's rows, made for DuckDB, or else a table that stands beside the history.
func ChangeLogOf(table string, copied *Copy) *ChangeLog {
	if copied != nil {
		return &ChangeLog{Name: copied.Name, copied: copied}
	}
	return &ChangeLog{Name: table, Table: table}
}

func filesOf(given string) (paths []string, err error) {
	if info, _ := os.Stat(given); info == nil || !info.IsDir() {
		return []string{given}, nil
	}
	err = walkVisible(given, func(path string) error {
		paths = append(paths, path)
		return nil
	})
	return paths, err
}

// add passes over an empty file, which is how a quiet hour often looks.
func (l *ChangeLog) add(path string, stdin io.Reader, how How) error {
	f, err := Open(path, stdin)
	if errors.Is(err, fs.ErrNotExist) {
		return NotReached{fmt.Errorf("there is no file %s", path)}
	} else if err != nil {
		return err
	}
	head, err := f.unpack()
	isEmpty := len(head) == 0
	if err == nil && !isEmpty && l.first == nil {
		if l.first, isEmpty, err = firstEnvelope(f); l.first != nil {
			l.Table = l.first.table()
		}
	}
	if err == nil && !isEmpty && l.first != nil {
		err = f.decode(how)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%s: %w", f.Name, err), f.Close())
	}
	if isEmpty {
		return f.Close()
	}
	l.files = append(l.files, f)
	return nil
}

// IsDebezium reports whether the files hold Debezium's events.
func (l *ChangeLog) IsDebezium() bool { return l.first != nil }

// IsEmpty reports that there are files, and that they hold nothing.
func (l *ChangeLog) IsEmpty() bool { return l.files == nil && l.copied == nil && l.Table == "" }

// Close ends the use of every query over the log.
func (l *ChangeLog) Close() error {
	errs := []error{l.Scratch.Close()}
	for _, f := range l.files {
		errs = append(errs, f.Close())
	}
	if l.copied != nil {
		errs = append(errs, l.copied.Close())
	}
	return errors.Join(errs...)
}

// Read finds the events' columns. Close what it returns before the reader.
func (l *ChangeLog) Read(ctx context.Context, reader *Reader, r EventReading) (v *Events, err error) {
	v = &Events{
		Extract: &Extract{file: &l.Scratch, session: reader.Session, how: r.How, expected: r.Expected, usualMark: point},
		Options: r.EventOptions, names: r.Names,
	}
	v.explain = func(*engine.Error) error { return nil }
	if l.IsDebezium() {
		err = v.readDebezium(ctx, l, r)
	} else {
		err = v.readRows(ctx, l, reader, r)
	}
	if err != nil {
		return nil, errors.Join(err, v.Close(ctx))
	}
	v.refuseMissingKey()
	var tests []string
	for _, f := range v.faults {
		if !f.showsItself {
			tests = append(tests, f.when)
		}
	}
	v.unguarded, v.rows = v.rows, render("sound events", map[string]any{"Rows": v.rows, "Faults": tests})
	return v, nil
}

// addOwn adds one of the columns that stand beside the row.
func (v *Events) addOwn(name, cell string, t engine.Type) {
	v.columns = append(v.columns, column{name: name, cell: cell, native: &t, isExact: true, isOwn: true})
}

// refuseMissingKey leaves a key that is no column to the history, which knows expressions.
func (v *Events) refuseMissingKey() {
	var missing []string
	for _, name := range v.expected.Key {
		at := slices.IndexFunc(v.columns, func(c column) bool { return SameName(c.name, name) })
		if at < 0 {
			return
		}
		missing = append(missing, v.isEmpty(v.columns[at]))
	}
	if missing != nil {
		v.faults = append(v.faults, fault{when: strings.Join(missing, " and ") + " and operation <> 'truncate'", value: "operation", says: func(operation string) string {
			return "the " + operation + " has no value for the key (" + strings.Join(v.expected.Key, ", ") + ")"
		}})
	}
}

// RowNames lists the row's own columns.
func (v *Events) RowNames() (names []string) {
	for _, c := range v.columns {
		if !c.isOwn {
			names = append(names, c.name)
		}
	}
	return names
}

// Complete takes a typed query of the events, and gives them their place. Times are in UTC.
func (v *Events) Complete(typed string, withZone bool) string {
	return render("placed events", map[string]any{
		"Typed": typed, "Names": v.names, "WithZone": withZone, "ByTime": v.byTime, "HasArrival": v.hasArrival, "HasLoads": v.hasLoads,
	})
}

// Locate rewords an engine's error as the first event that is malformed, if there is one.
func (v *Events) Locate(ctx context.Context, err error) error {
	failure, isFailure := errors.AsType[*engine.Error](err)
	if !isFailure {
		return err
	}
	if explained := v.explain(failure); explained != nil {
		return explained
	}
	var cases []string
	for i, f := range v.faults {
		cases = append(cases, fmt.Sprintf("when %s then '%d ' || coalesce(cast(%s as varchar), '')", f.when, i, f.value))
	}
	all := *v.Extract
	all.rows = v.unguarded
	place, found, again := all.firstWhere(ctx, "case "+strings.Join(cases, " ")+" end", "v is not null")
	if again != nil || place == "" {
		return err
	}
	var i int
	_, _ = fmt.Sscan(found, &i) // the query wrote it
	_, value, _ := strings.Cut(found, " ")
	return fmt.Errorf("%s: %s", place, v.faults[i].says(value))
}

// Close drops what the reader holds of the events.
func (v *Events) Close(ctx context.Context) (err error) {
	if v.scratch != "" {
		_, err = v.session.Exec(context.WithoutCancel(ctx), "drop table if exists "+v.scratch)
	}
	return err
}

// IsFullLoad knows the files in which AWS DMS copies a table. Their rows have no operation and no sequence.
func IsFullLoad(path string) bool { return strings.HasPrefix(filepath.Base(path), "LOAD") }

func (f *File) isFullLoad() bool { return IsFullLoad(f.Name) }
