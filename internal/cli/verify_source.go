package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/track"
)

// ownSource is the value of a bare --source.
const ownSource = "true"

// sourceFlag is a switch that also takes its argument after an equals sign.
type sourceFlag struct{ v *verifier }

func (sourceFlag) String() string { return "false" }
func (sourceFlag) Type() string   { return "bool" }

func (f sourceFlag) Set(text string) error {
	if f.v.withSource = text != "false"; f.v.withSource && text != ownSource {
		f.v.against.text = text
	}
	return nil
}

// sourceToCompare is a file, a query or a table. The text is empty for the history's own.
type sourceToCompare struct {
	text string
	file *source.File
}

func (s *sourceToCompare) isQuery() bool { return queryStart.MatchString(s.text) && !isFile(s.text) }

// open comes before the database, which the writer of a pipe may hold.
func (s *sourceToCompare) open(stdin io.Reader) (err error) {
	if s.isQuery() || s.text != source.StandardInput && !looksLikeFile(s.text) {
		return nil
	}
	if s.file, err = source.Open(s.text, stdin); err != nil {
		return wrongCall{err}
	}
	return nil
}

func (s *sourceToCompare) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func (v *verifier) compare(ctx context.Context, session engine.Session, name string, subject history.Subject) (_ []history.Finding, err error) {
	var query string
	switch n, against := v.snapshot(name), v.against; {
	case against.file != nil:
		return track.Compare(ctx, session, subject, against.file)
	case against.isQuery():
		query = strings.TrimRight(against.text, "; \t\r\n")
	case against.text != "":
		query, err = v.selectAll(ctx, session, against.text)
	case n != nil:
		bench := build.NewWorkbench(ctx, v.project, v.access(true))
		query, _, err = bench.Compile(ctx, n, nil)
		err = errors.Join(err, bench.Close(), build.RunHeader(ctx, session, n))
	default:
		return compareWithLastFile(ctx, session, subject)
	}
	if err != nil {
		return nil, err
	}
	return subject.CompareWith(ctx, history.Source{Query: query})
}

func compareWithLastFile(ctx context.Context, session engine.Session, subject history.Subject) (_ []history.Finding, err error) {
	const advice = "name a file, a table or a query after --source"
	table := subject.Table
	if table.Last == nil || table.Last.Kind != history.Extract || table.Last.Checksum == "" {
		return nil, wrongCallf("asof has no way to read the source of %s by itself; %s", table.Relation, advice)
	}
	path, err := table.LastSource(ctx)
	if err != nil {
		return nil, err
	}
	if !isFile(path) {
		return nil, wrongCallf("%s was last read from %s, which is not here; %s", table.Relation, path, advice)
	}
	file, err := source.Open(path, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	return track.Compare(ctx, session, subject, file)
}
