package query

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/engine/postgres"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/suggest"
)

// load makes a file's rows the facts.
func (f *openFacts) load(ctx context.Context, reader *factReader) error {
	bring := f.transferFile
	if isEmbedded(f.session) {
		bring = f.readFile
	}
	query, err := bring(ctx, reader)
	if err != nil {
		return err
	}
	if err := f.describe(ctx, query); err != nil || reader.inUTC == nil {
		return err
	}
	return f.describe(ctx, f.withInstants(reader.inUTC))
}

// readFile is for an engine that reads the file itself.
func (f *openFacts) readFile(ctx context.Context, reader *factReader) (query string, err error) {
	err = reader.read(ctx, f.session, func(typed *source.Typed, isSure bool) error {
		if query = typed.Query; isSure && typed.Rows > 0 { // the planner knows its size, and no cell can fail
			return nil
		}
		name, createAs := f.session.Scratch(engine.Relation{}, "facts")
		query, f.scratch = "select * from "+name, name
		_, err := f.session.Exec(ctx, createAs+"\n"+typed.Query)
		return err
	})
	return query, err
}

// transferFile is for one that does not.
func (f *openFacts) transferFile(ctx context.Context, reader *factReader) (query string, err error) {
	receive := func(imported, scratch string) error {
		if query, f.scratch = imported, scratch; f.session.Name() != postgres.Dialect().Name() {
			return nil // the others size a table up as they write it
		}
		_, err := f.session.Exec(ctx, "analyze "+scratch)
		return err
	}
	err = duckdb.WithMemory(ctx, func(embedded engine.Session) error {
		return reader.read(ctx, embedded, func(typed *source.Typed, _ bool) error {
			return engine.Transfer(ctx, embedded, f.session, typed.Query, "facts", receive)
		})
	})
	return query, err
}

// withInstants gives back their zone to the times that were read as UTC.
func (f *openFacts) withInstants(inUTC []string) string {
	columns := make([]named, len(f.columns))
	for i, column := range f.columns {
		columns[i] = named{history.Term{SQL: f.session.Quote(column.Name)}, column.Name}
		if column.Type.Kind == engine.Timestamp && engine.HasName(inUTC, column.Name) {
			columns[i].SQL = f.session.InZone(f.session.Convert(columns[i].SQL, column.Type, engine.TimestampType()), column.Type, "UTC")
		}
	}
	return renamed(f.session, "select * from "+f.from, columns)
}

// factReader types a file as track does, with what a join knows of its columns.
type factReader struct {
	Facts
	used    uses
	extract *source.Extract
	// inUTC are the columns whose times had offsets, and were read as UTC.
	inUTC []string
}

// read may first give load a guess, which fails if it is wrong.
func (r *factReader) read(ctx context.Context, embedded engine.Session, load func(typed *source.Typed, isSure bool) error) (err error) {
	names := slices.Concat(r.used.times, r.used.measures)
	for name := range r.used.keys {
		names = append(names, name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	if r.extract, err = r.File.Read(ctx, embedded, source.How{Given: r.Reading}, source.Expected{Stored: names, Key: names}); err != nil {
		return err
	}
	wanted, err := r.wanted(true)
	if err != nil {
		return err
	}
	if r.used.zoneMatters {
		if err := r.findOffsets(ctx, embedded); err != nil {
			return err
		}
	}
	if typed := r.extract.Plain(ctx, wanted); typed != nil {
		if err := load(typed, false); !source.IsNotPlain(err) {
			return r.extract.Explain(err)
		}
	}
	typed, err := r.extract.Surveyed(ctx, wanted)
	if err != nil && ctx.Err() == nil { // a key that the history's type cannot hold is just unknown
		wanted, _ = r.wanted(false)
		typed, err = r.extract.Surveyed(ctx, wanted)
	}
	if err != nil {
		return err
	}
	return r.extract.Explain(load(typed, true))
}

func (r *factReader) wanted(keysAsStored bool) (map[string]source.Wanted, error) {
	names, wanted := r.extract.Names(), map[string]source.Wanted{}
	for name, t := range r.used.keys {
		if t != nil && !keysAsStored {
			t = new(engine.TextType())
		}
		wanted[name] = source.Wanted{IsKey: true, Type: t}
	}
	for _, name := range r.used.times {
		wanted[name] = source.Wanted{Type: &engine.Type{Kind: engine.Date}}
	}
	for _, name := range r.used.measures {
		wanted[name] = source.Wanted{Type: new(engine.BigintType())}
	}
	for name := range wanted {
		if t, isTyped := r.extract.NativeType(name); isTyped && (t.IsTime() || t.IsNumber() && !slices.Contains(r.used.times, name)) {
			delete(wanted, name)
		}
	}
	for name, t := range r.Types {
		i := slices.IndexFunc(names, func(column string) bool { return source.SameName(column, name) })
		if i < 0 {
			return nil, wrongCallf("--type names %q, which is not a column; %s", name, suggest.Hint(name, names))
		}
		wanted[names[i]] = source.Wanted{Type: &t}
	}
	return wanted, nil
}

// findOffsets tells the times that name an instant from those that are on the history's clock already.
func (r *factReader) findOffsets(ctx context.Context, embedded engine.Session) error {
	asText := map[string]source.Wanted{}
	for _, name := range r.extract.Names() {
		asText[name] = source.Wanted{Type: new(engine.TextType())}
	}
	typed, err := r.extract.Surveyed(ctx, asText)
	if err != nil {
		return err
	}
	for _, name := range r.extract.Names() {
		asWord := regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(name) + `($|\W)`) // a time may be an expression
		if t, _ := r.extract.NativeType(name); t.IsTime() || !slices.ContainsFunc(r.used.times, asWord.MatchString) {
			continue
		}
		var with, without string
		query := render("offsets", map[string]string{"Cell": embedded.Quote(name), "Rows": typed.Query})
		if err := engine.Scan(ctx, embedded, query, &with, &without); err != nil {
			return r.extract.Explain(err)
		}
		if with != "" && without != "" {
			return fmt.Errorf("column %q has times with an offset (%s) and without (%s), and the history is not in UTC; write them all one way", name, with, without)
		}
		if with != "" {
			r.inUTC = append(r.inUTC, name)
		}
	}
	return nil
}
