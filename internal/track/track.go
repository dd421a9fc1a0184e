// Package track records files and live tables as a history, with no project around them. What
// the first run was told is kept in the ledger, so later runs need no flags.
package track

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
	"asof/internal/source"
)

// Record puts one extract into its table, in a transaction of its own.
func Record(ctx context.Context, session engine.Session, extract Extract, options Options) (*history.Result, error) {
	return withTracker(ctx, session, extract, options, func(t *tracker) (*history.Result, error) {
		result, err := t.recordExtract(ctx, extract)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.run.Source.Name, err)
		}
		return result, nil
	})
}

// withTracker notes in the ledger a failure that the history itself did not see.
func withTracker(ctx context.Context, session engine.Session, extract Extract, options Options, use func(*tracker) (*history.Result, error)) (result *history.Result, err error) {
	t := &tracker{session: session, options: options, isLast: extract.isLast, record: history.Record, run: history.Run{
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
	result, err = use(t)
	if err == nil {
		return result, nil
	}
	// What a follower fails to record waits in its slot, and leaves no hole.
	if !errors.As(err, new(*history.Refusal)) && !errors.As(err, new(WrongCall)) && t.table.Last != nil && extract.followed.Position == nil {
		cause := errors.New(strings.TrimPrefix(err.Error(), t.run.Source.Name+": "))
		if errors.Is(err, context.Canceled) {
			cause = context.Canceled
		}
		if again := t.table.NoteRefusal(ctx, t.run, cause); again != nil && again.Error() != cause.Error() {
			err = errors.Join(err, again)
		}
	}
	return nil, err
}

func (t *tracker) recordExtract(ctx context.Context, extract Extract) (result *history.Result, err error) {
	// DuckDB cannot tell the size of a text file, takes it to be small, and would hash
	// all its columns. The plan is written so that the side to hash comes second.
	if _, err := t.reader.Exec(ctx, duckdb.DisableOptimizer("build_side_probe_side")); err != nil {
		return nil, err
	}
	if extract.copied != nil {
		return t.recordCopy(ctx, extract.copied, extract.followed)
	}
	if t.file = extract.piped; t.file == nil {
		if t.file, err = source.Open(extract.Path, nil); err != nil {
			return nil, err
		}
	}
	defer func() { err = errors.Join(err, t.file.Close()) }()
	t.run.Source = history.Source{Name: t.file.Name, Checksum: t.file.Checksum}
	return t.recordFile(ctx)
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
	record  func(context.Context, engine.Session, history.Run) (*history.Result, error)
	// remembered is from the ledger, and memory has this call's flags laid over it.
	remembered, memory memory
	extract            *source.Extract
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
	// An engine may have stored the first file's names in another letter case.
	s.Key, s.UpdatedAt, t.memory.Empty = spellAll(s.Key, columns), spellAs(s.UpdatedAt, columns), spellAll(t.memory.Empty, columns)
	if stored := spellAll(t.run.Settings.Key, columns); stored != nil {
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
	return t.recallAtColumn(columns)
}

// recallAtColumn keeps the column that dated an archive from being taken for data in a later call.
func (t *tracker) recallAtColumn(columns []string) error {
	if t.run.AtColumn != "" {
		t.memory.AtColumn = t.run.AtColumn
		return nil
	}
	name := spellAs(t.memory.AtColumn, columns)
	if _, isStored := t.table.Column(name); isStored || !slices.Contains(columns, name) || t.run.Kind.TakesEvents() {
		return nil
	}
	if t.options.At != nil {
		return WrongCall{fmt.Errorf("the column %q dates the extracts of %s (--at-column), so leave out --at", name, t.table.Relation)}
	}
	t.run.AtColumn = name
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
