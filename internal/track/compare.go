package track

import (
	"context"
	"errors"
	"fmt"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
)

// Compare reads a file as the next run of a table would, and holds the open versions against it.
func Compare(ctx context.Context, session engine.Session, subject history.Subject, file *source.File) (findings []history.Finding, err error) {
	t := &tracker{session: session, file: file, table: subject.Table, run: history.Run{Settings: firstSettings()}}
	for _, key := range subject.Keys {
		t.run.Settings.Key = append(t.run.Settings.Key, key.Text)
	}
	t.record = func(ctx context.Context, _ engine.Session, run history.Run) (_ *history.Result, err error) {
		findings, err = subject.CompareWith(ctx, run.Source)
		return nil, err
	}
	if t.reader, err = source.NewReader(ctx, session); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.reader.Close()) }()
	if _, err := t.recordFile(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return findings, nil
}
