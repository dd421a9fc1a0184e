package track

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/suggest"
)

// EventOptions are the flags that only a change log has.
type EventOptions struct {
	Operation, Time string
	// Sequence is nil to leave it as it is remembered. Encoded has entries of the form COLUMN=HOW.
	Sequence, Encoded []string
	// Restarts has times, or the word never.
	Restarts []string
}

// Changes is a change log and the history that it is for.
type Changes struct {
	*source.ChangeLog
	History engine.Relation
}

// OpenChanges takes files, or else a table: a server's, or one in the history's database. It comes before that is opened.
func OpenChanges(ctx context.Context, paths []string, server source.Server, stdin io.Reader, options Options) (c Changes, err error) {
	_, err = options.Events.over(nil, false)
	if err := errors.Join(err, options.Events.restart(new(history.Source)), options.validate()); err != nil {
		return c, WrongCall{err}
	}
	switch {
	case len(paths) > 0:
		c.ChangeLog, err = source.OpenChangeLog(paths, stdin, source.How{Given: options.Reading})
	case server.URL != "":
		var copied *source.Copy
		if copied, err = server.Read(ctx, duckdb.Dialect().Name()); err == nil {
			c.ChangeLog = source.ChangeLogOf("", copied)
		}
	default:
		c.ChangeLog = source.ChangeLogOf(server.Table, nil)
	}
	if err != nil {
		return c, asWrongCall(err)
	}
	named := Extract{}
	if c.IsDebezium() {
		named.Table.Name = TableName(c.Table)
	}
	if named.Table.Name == "" {
		named.Table.Name = tableOfFiles(paths)
	}
	if options.rename(&named); named.Table.Name == "" && !c.IsEmpty() {
		return c, errors.Join(WrongCall{fmt.Errorf("no history can be named after %s; name one with --as", c.Name)}, c.Close())
	}
	c.History = named.Table
	return c, nil
}

// tableOfFiles is the name that all files have less their dates, or else that of their folder, as AWS DMS lays them out.
func tableOfFiles(paths []string) string {
	names := map[string]bool{}
	for _, path := range paths {
		if source.IsPipe(path) {
			return ""
		}
		name, _, _ := new(fileNames).read(filepath.Clean(path))
		if source.IsFullLoad(path) || strings.Trim(name, "0123456789_") == "" {
			name = TableName(filepath.Base(filepath.Dir(path)))
		}
		names[name] = true
	}
	if all := slices.Collect(maps.Keys(names)); len(all) == 1 && strings.Trim(all[0], "0123456789") != "" {
		return all[0]
	}
	return ""
}

func asWrongCall(err error) error {
	if errors.As(err, new(source.NotReached)) {
		return WrongCall{err}
	}
	return err
}

// over lays the flags over what is remembered, unless that was for the other kind of log.
func (o EventOptions) over(remembered *source.EventOptions, isDebezium bool) (source.EventOptions, error) {
	all := source.EventOptions{IsDebezium: isDebezium}
	if remembered != nil && remembered.IsDebezium == isDebezium {
		all = *remembered
	}
	all.Operation, all.Time = cmp.Or(o.Operation, all.Operation), cmp.Or(o.Time, all.Time)
	if o.Sequence != nil {
		all.Sequence = splitNames(strings.Join(o.Sequence, ","), nil)
	}
	for _, entry := range o.Encoded {
		split := strings.LastIndex(entry, "=")
		if split <= 0 || !slices.Contains(source.Encodings(), entry[split+1:]) {
			return all, fmt.Errorf("--encoded is %q; write COLUMN=HOW, where HOW is one of %s", entry, strings.Join(source.Encodings(), ", "))
		}
		all.Encoded = maps.Collect(maps.All(all.Encoded))
		all.Encoded[spellAs(entry[:split], slices.Sorted(maps.Keys(all.Encoded)))] = entry[split+1:]
	}
	return all, nil
}

// restart tells the source when its sequence began anew.
func (o EventOptions) restart(from *history.Source) error {
	for _, text := range o.Restarts {
		if text == "never" {
			from.NeverRestarts = true
			continue
		}
		at, err := history.ParseMoment(text)
		if err != nil || at.IsNow() {
			return fmt.Errorf("--sequence-restart is %q; give a time such as '2026-05-31 14:00:00', or never", text)
		}
		from.Restarts = append(from.Restarts, at)
	}
	return nil
}

// Apply puts all of a log's events into its history, in one transaction.
func Apply(ctx context.Context, session engine.Session, changes Changes, options Options) (*history.Result, error) {
	extract := Extract{Path: changes.Name, Table: changes.History, isLast: true}
	return withTracker(ctx, session, extract, options, func(t *tracker) (*history.Result, error) {
		t.run.Kind, t.run.Source.Checksum, t.file = history.Events, changes.Checksum, &changes.Scratch
		result, err := t.applyLog(ctx, changes.ChangeLog)
		if errors.As(err, new(*history.Refusal)) {
			err = fmt.Errorf("%s: %w", changes.Name, err)
		}
		return result, asWrongCall(err)
	})
}

func (t *tracker) applyLog(ctx context.Context, log *source.ChangeLog) (result *history.Result, err error) {
	if err := cmp.Or(t.recall(), t.options.Events.restart(&t.run.Source)); err != nil {
		return nil, err
	}
	stored := engine.Names(t.table.DataColumns(t.run.Settings.Meta))
	reading, err := t.eventReading(log, stored)
	if err != nil {
		return nil, err
	}
	events, err := log.Read(ctx, t.reader, reading)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(events.Locate(ctx, err), events.Close(ctx)) }()
	t.extract, t.memory.Events, t.run.Source.Ordering = events.Extract, &events.Options, events.Ordering
	known := append(slices.Clone(stored), events.RowNames()...)
	for _, entry := range t.options.Events.Encoded {
		if name := entry[:strings.LastIndex(entry, "=")]; !log.IsDebezium() || !slices.Contains(known, spellAs(name, known)) {
			return nil, WrongCall{fmt.Errorf("--encoded names %q, which is not a column of Debezium's events; %s", name, suggest.Hint(name, known))}
		}
	}
	if t.options.over(t.run.Settings, nil).Key == nil {
		return nil, WrongCall{fmt.Errorf("the first run of %s needs --key, the column that tells its rows apart; choose from %s", t.table.Relation, strings.Join(events.RowNames(), ", "))}
	}
	if err := t.applyFlags(known, nil); err != nil {
		return nil, err
	}
	wanted, err := t.wantedTypes(stored)
	if err != nil {
		return nil, err
	}
	timestamp := t.reader.ParseType(t.reader.TypeName(engine.TimestampType()))
	wanted[history.TimeColumn] = source.Wanted{Type: &timestamp, Stored: &timestamp}
	result, err = t.recordTyped(ctx, wanted, func(typed *source.Typed) (*history.Result, error) { return t.recordEvents(ctx, events, typed) })
	if err == nil {
		result.Notes = append(events.Notes, result.Notes...)
	}
	return result, err
}

func (t *tracker) eventReading(log *source.ChangeLog, stored []string) (r source.EventReading, err error) {
	settings := t.options.over(t.run.Settings, nil)
	r = source.EventReading{
		How: t.how(), Expected: t.expected(stored), Kept: slices.Concat(stored, settings.Key, []string{settings.UpdatedAt}),
		Names: source.EventNames{
			Operation: history.OperationColumn, Time: history.TimeColumn, Sequence: history.SequenceColumn,
			Unchanged: history.UnchangedColumn, Arrival: history.ArrivalColumn,
		},
		TypeOf: func(name string) *engine.Type {
			if declared, found := parseType(t.memory.Types[spellAs(name, slices.Sorted(maps.Keys(t.memory.Types)))]); found {
				return &declared
			}
			if column, found := t.table.Column(name); found && !slices.Contains(t.memory.Empty, name) {
				return new(t.reader.TypeFor(column.Type))
			}
			if source.SameName(name, settings.UpdatedAt) {
				return new(engine.TimestampType())
			}
			return nil
		},
	}
	r.EventOptions, err = t.options.Events.over(t.memory.Events, log.IsDebezium())
	return r, err
}

func (t *tracker) recordEvents(ctx context.Context, events *source.Events, typed *source.Typed) (_ *history.Result, err error) {
	from := &t.run.Source
	from.Query, from.NowText = events.Complete(typed.Query, t.table.Last != nil && t.table.Last.Zone != "UTC"), typed.NowText
	if from.Reading, err = json.Marshal(t.memory.after(events.RowNames(), typed.Empty)); err != nil {
		return nil, err
	}
	if from.Dump, err = t.reader.Dump(ctx, t.file, from.Query); err != nil {
		return nil, err
	}
	return history.Record(ctx, t.session, t.run)
}
