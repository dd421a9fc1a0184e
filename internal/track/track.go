// Package track records files as a history, with no project around them. What
// the first run was told is kept in the ledger, so later runs need no flags.
package track

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/suggest"
)

// Record puts one extract into its table, in a transaction of its own.
func Record(ctx context.Context, session engine.Session, extract Extract, options Options) (result *history.Result, err error) {
	t := &tracker{session: session, options: options, isLast: extract.isLast, run: history.Run{
		Table: extract.Table, At: extract.At, Zone: "UTC", Settings: firstSettings(), Source: history.Source{Name: extract.Path},
		Partial: options.Partial, Replace: options.Replace,
		AllowMassDelete: options.AllowMassDelete, AllowOverwrite: options.AllowOverwrite, DryRun: options.DryRun,
	}}
	if t.table, err = history.Open(ctx, session, extract.Table); err != nil {
		return nil, err
	}
	if t.reader, err = source.NewReader(ctx, session); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.reader.Close()) }()
	// DuckDB cannot tell the size of a text file, takes it to be small, and would hash
	// all its columns. The plan is written so that the side to hash comes second.
	if _, err := t.reader.Exec(ctx, "set disabled_optimizers = 'build_side_probe_side'"); err != nil {
		return nil, err
	}
	if extract.copied != nil {
		result, err = t.recordCopy(ctx, extract.copied)
	} else {
		if t.file = extract.piped; t.file == nil {
			if t.file, err = source.Open(extract.Path, nil); err != nil {
				return nil, err
			}
		}
		defer func() { err = errors.Join(err, t.file.Close()) }()
		t.run.Source = history.Source{Name: t.file.Name, Checksum: t.file.Checksum}
		result, err = t.recordFile(ctx)
	}
	if err == nil {
		return result, nil
	}
	if !errors.As(err, new(*history.Refusal)) && !errors.As(err, new(WrongCall)) && t.table.Last != nil {
		if again := t.table.NoteRefusal(ctx, t.run, err); again != nil && again.Error() != err.Error() {
			err = errors.Join(err, again)
		}
	}
	return nil, fmt.Errorf("%s: %w", t.run.Source.Name, err)
}

// tracker is the recording of one extract.
type tracker struct {
	session engine.Session
	reader  *source.Reader
	options Options
	isLast  bool
	file    *source.File
	table   *history.Table
	run     history.Run
	// remembered is from the ledger, and memory has this call's flags laid over it.
	remembered, memory memory
	extract            *source.Extract
}

func (t *tracker) recordFile(ctx context.Context) (*history.Result, error) {
	if err := t.recall(); err != nil {
		return nil, err
	}
	stored := engine.Names(t.table.DataColumns(t.run.Settings.Meta))
	if result, err := t.alreadyRecorded(ctx, stored); result != nil || err != nil {
		return result, err
	}
	expected := source.Expected{Stored: stored, Key: t.options.over(t.run.Settings, nil).Key}
	if last := t.table.Last; last != nil {
		for _, column := range last.Columns {
			expected.Previous = append(expected.Previous, column.Name)
		}
	}
	var err error
	if t.extract, err = t.file.Read(ctx, t.reader, t.how(), expected); err != nil {
		return nil, err
	}
	if err := t.applyFlags(append(stored, t.extract.Names()...), func() ([][]string, error) { return t.extract.KeyCandidates(ctx) }); err != nil {
		return nil, err
	}
	wanted, err := t.wantedTypes(stored)
	if err != nil {
		return nil, err
	}
	if typed := t.extract.Plain(ctx, wanted); typed != nil {
		if result, err := t.recordAs(ctx, typed); !source.IsNotPlain(err) {
			return result, err
		}
	}
	typed, err := t.extract.Surveyed(ctx, wanted)
	if err != nil {
		return nil, err
	}
	return t.recordAs(ctx, typed)
}

func (t *tracker) recall() (err error) {
	if last := t.table.Last; last != nil {
		t.run.Settings = last.Settings
	}
	if t.remembered, err = recall(t.table.Last); err != nil {
		return err
	}
	t.memory = t.remembered
	t.memory.Options = t.how().Merged()
	if len(t.options.Types) > 0 {
		t.memory.Types, err = t.options.declaredTypes(t.remembered.Types)
	}
	return err
}

// alreadyRecorded knows a file by its checksum, without reading its rows. The latest
// extract is read again if the flags say something new, so that they take effect.
func (t *tracker) alreadyRecorded(ctx context.Context, stored []string) (*history.Result, error) {
	last := t.table.Last
	if last == nil || t.run.At.IsNow() {
		return nil, nil
	}
	zone, err := time.LoadLocation(last.Zone)
	if err != nil {
		return nil, err
	}
	at := t.run.At.Resolve(zone, time.Time{})
	run, err := t.table.RunAt(ctx, at)
	if run == nil || !run.At.Equal(at) || run.Checksum != t.file.Checksum {
		return nil, err
	}
	sameFlags := reflect.DeepEqual(t.options.over(last.Settings, stored), last.Settings) && reflect.DeepEqual(t.memory, t.remembered)
	if run == last && !sameFlags {
		return nil, nil
	}
	return &history.Result{At: at, Repeated: true}, nil
}

func (t *tracker) how() source.How {
	return source.How{Given: t.options.Reading, Remembered: t.remembered.Options}
}

func (t *tracker) applyFlags(columns []string, keyCandidates func() ([][]string, error)) error {
	s := t.options.over(t.run.Settings, columns)
	if len(s.Key) == 0 && t.options.AtColumn != "" {
		return WrongCall{fmt.Errorf("the first run of %s needs --key, the column that tells an extract's rows apart", t.table.Relation)}
	}
	if len(s.Key) == 0 {
		candidates, err := keyCandidates()
		if err != nil {
			return err
		}
		return t.askForKey(candidates, columns)
	}
	if stored := t.run.Settings.Key; stored != nil {
		if !slices.Equal(slices.Sorted(slices.Values(s.Key)), slices.Sorted(slices.Values(stored))) {
			return WrongCall{fmt.Errorf("the history %s has the key %s, and its versions mean nothing under another; "+
				"leave out --key, or begin a new history with --as", t.table.Relation, strings.Join(stored, ", "))}
		}
		s.Key = stored
	}
	if err := s.Validate(); err != nil {
		return WrongCall{err}
	}
	t.run.Settings, t.run.AtColumn = s, spellAs(t.options.AtColumn, columns)
	return nil
}

func (t *tracker) askForKey(candidates [][]string, columns []string) error {
	message := fmt.Sprintf("the first run of %s needs --key, the column that tells its rows apart", t.table.Relation)
	if len(candidates) == 0 && t.file == nil {
		return WrongCall{fmt.Errorf("%s; there is no primary key, so choose from %s", message, strings.Join(columns, ", "))}
	}
	if len(candidates) == 0 {
		return WrongCall{fmt.Errorf("%s; no column does that alone, so repeat --key for several of %s", message, strings.Join(t.extract.Names(), ", "))}
	}
	message += ". These would serve:"
	for _, key := range candidates {
		message += "\n "
		for _, name := range key {
			message += " --key " + source.ShellWord(name)
		}
	}
	return WrongCall{errors.New(message)}
}

// wantedTypes says what each column of the file is read against.
func (t *tracker) wantedTypes(stored []string) (map[string]source.Wanted, error) {
	names := t.extract.Names()
	declared := map[string]engine.Type{}
	for _, name := range slices.Sorted(maps.Keys(t.memory.Types)) {
		known := append(slices.Clone(names), stored...)
		column := spellAs(name, known)
		declared[column], _ = parseType(t.memory.Types[name])
		// An earlier file of the same call may lack a column that a later one brings.
		if _, old := t.remembered.Types[name]; t.isLast && !old && !slices.Contains(known, column) {
			return nil, WrongCall{fmt.Errorf("--type names %q, which is not a column; %s", name, suggest.Hint(name, names))}
		}
	}
	wanted := map[string]source.Wanted{}
	for _, name := range names {
		w := source.Wanted{IsKey: slices.Contains(t.run.Settings.Key, name)}
		if column, found := t.table.Column(name); found {
			if w.Stored = new(t.reader.TypeFor(column.Type)); !slices.Contains(t.memory.Empty, name) {
				w.Type = w.Stored
			}
		}
		asked, isDeclared := declared[name]
		switch {
		case isDeclared && w.Type != nil && asked.Kind != engine.Text:
			common, ok := engine.Common(*w.Type, asked)
			if !ok {
				return nil, WrongCall{fmt.Errorf("column %q is stored as %s, and can become only a wider type or text", name, w.Type.Name)}
			}
			w.Type = &common
		case isDeclared:
			w.Type = &asked
		case w.Type == nil && (name == t.run.Settings.UpdatedAt || name == t.run.AtColumn):
			w.Type = &engine.Type{Kind: engine.Date}
		}
		wanted[name] = w
	}
	return wanted, nil
}

func (t *tracker) recordAs(ctx context.Context, typed *source.Typed) (_ *history.Result, err error) {
	from := &t.run.Source
	from.Query, from.Rows, from.NowText = typed.Query, typed.Rows, typed.NowText
	if from.Reading, err = json.Marshal(t.memory.after(t.extract.Names(), typed.Empty)); err != nil {
		return nil, err
	}
	if from.Dump, err = t.reader.Dump(ctx, t.file, typed.Query); err != nil {
		return nil, t.extract.Explain(err)
	}
	result, err := history.Record(ctx, t.session, t.run)
	if refusal, ok := errors.AsType[*history.Refusal](err); ok && refusal.NullKey {
		if place, _ := t.extract.FirstWithout(ctx, t.run.Settings.Key); place != "" {
			err = fmt.Errorf("%s: %w", place, err)
		}
	}
	return result, t.extract.Explain(err)
}
