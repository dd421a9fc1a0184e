package track

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/suggest"
)

func (t *tracker) recordFile(ctx context.Context) (*history.Result, error) {
	if err := t.recall(); err != nil {
		return nil, err
	}
	stored := engine.Names(t.table.DataColumns(t.run.Settings.Meta))
	if result, err := t.alreadyRecorded(ctx, stored); result != nil || err != nil {
		return result, err
	}
	var err error
	if t.extract, err = t.file.Read(ctx, t.reader, t.how(), t.expected(stored)); err != nil {
		return nil, err
	}
	if err := t.applyFlags(append(stored, t.extract.Names()...), func() ([][]string, error) { return t.extract.KeyCandidates(ctx) }); err != nil {
		return nil, err
	}
	wanted, err := t.wantedTypes(stored)
	if err != nil {
		return nil, err
	}
	return t.recordTyped(ctx, wanted, func(typed *source.Typed) (*history.Result, error) { return t.recordAs(ctx, typed) })
}

func (t *tracker) expected(stored []string) source.Expected {
	expected := source.Expected{Stored: stored, Key: t.options.over(t.run.Settings, nil).Key}
	if last := t.table.Last; last != nil {
		for _, column := range last.Columns {
			expected.Previous = append(expected.Previous, column.Name)
		}
	}
	return expected
}

// recordTyped first takes each cell to be plain, and surveys them if one is not.
func (t *tracker) recordTyped(ctx context.Context, wanted map[string]source.Wanted, record func(*source.Typed) (*history.Result, error)) (*history.Result, error) {
	if typed := t.extract.Plain(ctx, wanted); typed != nil {
		if result, err := record(typed); !source.IsNotPlain(err) {
			return result, err
		}
	}
	typed, err := t.extract.Surveyed(ctx, wanted)
	if err != nil {
		return nil, err
	}
	return record(typed)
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
	result, err := t.record(ctx, t.session, t.run)
	if refusal, ok := errors.AsType[*history.Refusal](err); ok && refusal.NullKey {
		if place, _ := t.extract.FirstWithout(ctx, t.run.Settings.Key); place != "" {
			err = fmt.Errorf("%s: %w", place, err)
		}
	}
	return result, t.extract.Explain(err)
}
