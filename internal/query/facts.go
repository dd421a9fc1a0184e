package query

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/history"
	"asof/internal/source"
)

// Facts are the rows to be joined: those of Query, or else of File.
type Facts struct {
	// Name is what messages call them.
	Name  string
	Query string

	File    *source.File
	Reading source.Options
	// Types are those that the user gave to the file's columns.
	Types map[string]engine.Type
}

// openFacts are facts that the session can read.
type openFacts struct {
	scope
	scratch string
}

// uses are the columns of a file that a command needs, by their role.
type uses struct {
	// keys has the type of the history's column, if that is known.
	keys            map[string]*engine.Type
	times, measures []string
	// zoneMatters is set if a history's clock is not UTC.
	zoneMatters bool
}

func (f Facts) open(ctx context.Context, session engine.Session, used uses) (*openFacts, error) {
	opened := &openFacts{scope: scope{session: session, name: f.Name}}
	var err error
	if f.File == nil {
		err = opened.describe(ctx, f.Query)
	} else {
		err = opened.load(ctx, &factReader{Facts: f, used: used})
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name, err), opened.close(ctx))
	}
	return opened, nil
}

// Columns returns those that the facts have, for a reader to choose from.
func (f Facts) Columns(ctx context.Context, session engine.Session) (columns []engine.Column, err error) {
	describe := func(session engine.Session) error {
		opened, err := f.open(ctx, session, uses{})
		if err != nil {
			return err
		}
		columns = opened.columns
		return opened.close(ctx)
	}
	if f.File != nil && !isEmbedded(session) {
		err = duckdb.WithMemory(ctx, describe)
	} else {
		err = describe(session)
	}
	return columns, err
}

func (f *openFacts) describe(ctx context.Context, query string) (err error) {
	f.from = "(\n" + query + "\n) as facts"
	f.columns, err = f.session.Describe(ctx, query)
	names := engine.Names(f.columns)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return wrongCallf("two columns are named %q; give each a name of its own", name)
		}
	}
	return err
}

func (f *openFacts) close(ctx context.Context) error {
	if f.scratch == "" || ctx.Err() != nil {
		return ctx.Err()
	}
	_, err := f.session.Exec(ctx, "drop table if exists "+f.scratch)
	return err
}

// time reads a flag's column or expression as a time on a history's clock.
func (f *openFacts) time(ctx context.Context, text string, h *History) (term history.Term, onClock string, err error) {
	if term, err = f.term(ctx, "--time", text); err != nil {
		return term, "", err
	}
	if !term.Type.IsTime() {
		return term, "", wrongCallf("--time names %q, which holds %s and not times; convert it, as in --time %s",
			text, term.Type.Name, source.ShellWord("cast("+text+" as timestamp)"))
	}
	onClock, isInstant := term.SQL, term.Type.Kind == engine.TimestampTZ
	if !isInstant && term.Type.Scale != engine.TimestampType().Scale {
		onClock = f.session.Convert(onClock, term.Type, engine.TimestampType())
	}
	if isInstant != (h.validity.Clock.Kind == engine.TimestampTZ) {
		onClock = f.session.InZone(onClock, term.Type, h.zone.String())
	}
	return term, onClock, nil
}
