package track

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/source"
	"asof/internal/suggest"
)

// FromServer copies a server's table or query for an engine of that name. Like
// ReadPipe, it comes before the history's database is opened.
func FromServer(ctx context.Context, server source.Server, options Options, forEngine string) (extract Extract, err error) {
	if err := options.ValidateFor(server); err != nil {
		return extract, WrongCall{err}
	}
	copied, err := server.Read(ctx, forEngine)
	if errors.As(err, new(source.NotReached)) {
		return extract, WrongCall{err}
	} else if err != nil {
		return extract, err
	}
	return options.extractOf(copied), nil
}

func (o Options) extractOf(copied *source.Copy) Extract {
	// With the time of the read, a copy takes its place before a later one that overtook it.
	extract := Extract{Path: copied.Name, Table: engine.Relation{Name: copied.Table}, At: history.Instant(copied.At), isLast: true, copied: copied}
	o.rename(&extract)
	return extract
}

// ValidateFor finds what is wrong with the flags for a server's rows, whatever is stored.
func (o Options) ValidateFor(server source.Server) error {
	switch {
	case (server.Table == "") == (server.Query == ""):
		return errors.New("--from needs either --table or --query")
	case server.Query != "" && o.As == "":
		return errors.New("name the history of a query with --as")
	case !reflect.DeepEqual(o.Reading, source.Options{}):
		return errors.New("--null, --dates, --decimal, --encoding, --sheet and --totals are for files; with --from, use --query")
	}
	types, err := DeclaredTypes(o.Types)
	for name, t := range types {
		if t.Kind != engine.Text {
			return fmt.Errorf("with --from, --type can only make %s text; for another type, cast it in --query", name)
		}
	}
	return errors.Join(err, o.validate())
}

// recordCopy takes the server's values as they are. Unlike a file's, they have one spelling.
func (t *tracker) recordCopy(ctx context.Context, copied *source.Copy, followed Followed) (_ *history.Result, err error) {
	if err := t.recall(); err != nil {
		return nil, err
	}
	if followed.Kind != history.Followed { // a copy came first
		if err := t.refuseNamesake(ctx, copied); err != nil {
			return nil, err
		}
	}
	names := engine.Names(copied.Columns)
	known := append(engine.Names(t.table.DataColumns(t.run.Settings.Meta)), names...)
	err = t.applyFlags(known, func() ([][]string, error) {
		if copied.Key == nil {
			return nil, nil
		}
		return [][]string{copied.Key}, nil
	})
	if err != nil {
		return nil, err
	}
	t.run.Source = history.Source{Name: copied.Name, Dump: copied.Dump, NowText: map[string]string{}}
	for _, name := range slices.Sorted(maps.Keys(t.memory.Types)) {
		if _, old := t.remembered.Types[name]; !old && !slices.Contains(names, spellAs(name, names)) {
			return nil, WrongCall{fmt.Errorf("--type names %q, which is not a column; %s", name, suggest.Hint(name, names))}
		}
		if declared, _ := parseType(t.memory.Types[name]); declared.Kind == engine.Text {
			t.run.Source.NowText[spellAs(name, names)] = ""
		}
	}
	if followed.Position != nil {
		t.run.Kind, t.run.Before, t.memory.Position = followed.Kind, followed.Before, followed.Position
	}
	if t.run.Source.Reading, err = json.Marshal(t.memory.after(names, nil)); err != nil {
		return nil, err
	}
	return history.Record(ctx, t.session, t.run)
}

// refuseNamesake keeps the tables of two schemas out of one history, unless --as puts them there.
func (t *tracker) refuseNamesake(ctx context.Context, copied *source.Copy) error {
	if t.table.Last == nil || t.table.Last.Checksum != "" || t.options.As != "" {
		return nil
	}
	last, err := t.table.LastSource(ctx)
	if err != nil || copied.IsSameTable(last) {
		return err
	}
	return WrongCall{fmt.Errorf("the history %s follows %s; name another with --as, or this one to go on with it", t.table.Relation, last)}
}
