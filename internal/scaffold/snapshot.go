// Package scaffold writes a dbt project with one snapshot: of a file, of a
// table, or continuing a history that track began.
package scaffold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project/api"
	"asof/internal/track"
)

// Snapshot is what the project is to take.
type Snapshot struct {
	Name string
	// Schema is set where the history stands already.
	Schema   string
	Settings history.Settings
	// Table or File is the source.
	Table engine.Relation
	File  *File
	// Warning tells of a doubt that does not stop the project from being written.
	Warning string

	columns []string
	// keywords need quotes as names.
	keywords []string
	// foldsCase is set where a name with capitals needs them too.
	foldsCase bool
	// output and targetSchema are set for a target other than a DuckDB file.
	output       *starlark.Dict
	targetSchema string
}

// FromDatabase plans a snapshot of a table or a view, or one that continues a history.
func FromDatabase(ctx context.Context, session engine.Session, name string, options track.Options) (*Snapshot, error) {
	relation := engine.Relation{Name: name}
	if schema, table, qualified := strings.Cut(name, "."); qualified {
		relation = engine.Relation{Schema: schema, Name: table}
	}
	switch table, err := openIfHistory(ctx, session, relation, options); {
	case err != nil:
		return nil, err
	case table == nil:
		return fromTable(ctx, session, relation, "asof_trial", options)
	default:
		return fromHistory(ctx, session, table)
	}
}

// openIfHistory returns nil for a view, or a table that asof has not recorded.
func openIfHistory(ctx context.Context, session engine.Session, relation engine.Relation, options track.Options) (*history.Table, error) {
	table, err := history.Open(ctx, session, relation)
	switch isView := errors.As(err, new(*history.Refusal)); {
	case err != nil && !isView:
		return nil, err
	case isView || table.Last == nil:
		return nil, nil
	case options.Key != nil || options.UpdatedAt != nil || options.As != "":
		return nil, fmt.Errorf("%s is a history, and keeps its name and settings; leave out --key, --updated-at and --as", relation)
	default:
		return table, nil
	}
}

// fromTable tries the snapshot without writing.
func fromTable(ctx context.Context, session engine.Session, table engine.Relation, trialSchema string, options track.Options) (*Snapshot, error) {
	query := "select * from " + table.SQL(session)
	columns, err := session.Describe(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("%s is neither a file nor a table: %w", table, err)
	}
	s := &Snapshot{Name: cmp.Or(options.As, track.TableName(table.Name)+"_history"), Table: table, columns: engine.Names(columns)}
	if s.Settings = options.FirstSettings(s.columns); s.Settings.Key == nil {
		return nil, fmt.Errorf("name the column that tells the rows of %s apart with --key; there are %s", table, strings.Join(s.columns, ", "))
	}
	trial := history.Run{Table: engine.Relation{Schema: trialSchema, Name: "asof_trial"}, Source: history.Source{Query: query}, Settings: s.Settings, DryRun: true}
	if _, err := history.Record(ctx, session, trial); err != nil {
		return nil, err
	}
	return s, s.readKeywords(ctx, session)
}

// FromFile plans a snapshot of a file. It tracks the file in the session, which
// should be of a database in memory, to learn its types and to try the key.
func FromFile(ctx context.Context, session engine.Session, path string, options track.Options) (*Snapshot, error) {
	extracts, err := track.Schedule([]string{path}, options)
	if err != nil {
		return nil, err
	}
	if _, err := track.Record(ctx, session, extracts[0], options); err != nil {
		return nil, err
	}
	table, err := history.Open(ctx, session, extracts[0].Table)
	if err != nil {
		return nil, err
	}
	s, err := fromHistory(ctx, session, table)
	if err != nil {
		return nil, err
	}
	if s.Schema = ""; s.Warning != "" {
		return nil, fmt.Errorf("DuckDB's own reader, which dbt uses, does not read %s as 'asof track' does; save it as plain CSV or Parquet", path)
	}
	return s, nil
}

// fromHistory continues a tracked history in place.
func fromHistory(ctx context.Context, session engine.Session, table *history.Table) (*Snapshot, error) {
	path, err := table.LastSource(ctx)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Name: table.Name, Schema: cmp.Or(table.Schema, "main"), Settings: table.Last.Settings}
	var columns []engine.Column
	for _, seen := range table.Last.Columns {
		column, _ := table.Column(seen.Name)
		columns, s.columns = append(columns, column), append(s.columns, column.Name)
	}
	if s.File, err = newFile(path, columns); err != nil {
		return nil, fmt.Errorf("%s was last read from %s: %w", table.Name, path, err)
	}
	if _, err := os.Stat(path); err != nil {
		s.Warning = fmt.Sprintf("%s is not here, so the project is untried", path)
		return s, s.readKeywords(ctx, session)
	}
	// The file that was read last must bring no change, or else the project reads it in another way.
	result, err := history.Record(ctx, session, history.Run{
		Table: table.Relation, Source: history.Source{Query: s.File.query(session)}, Settings: s.Settings, DryRun: true,
		At: history.Instant(table.Last.At.Add(time.Second)),
	})
	switch {
	case errors.Is(err, context.Canceled):
		return nil, err
	case err != nil:
		s.Warning = fmt.Sprintf("the project cannot read %s as track did (%v); mend its staging model", path, err)
	case result.New+result.Changed+result.Deleted > 0:
		s.Warning = fmt.Sprintf("the project reads %s as %s; unless the file has changed, mend its staging model first", path, result.Summary())
	}
	return s, s.readKeywords(ctx, session)
}

func (s *Snapshot) readKeywords(ctx context.Context, session engine.Session) (err error) {
	query := "select keyword_name from duckdb_keywords() where keyword_category <> 'unreserved'"
	if s.foldsCase = session.Name() == api.Postgres; s.foldsCase {
		query = "select word from pg_get_keywords() where catcode <> 'U'"
	}
	s.keywords, err = engine.Strings(ctx, session, query)
	return err
}

// asSQL quotes the columns among a setting's terms where they need it, since dbt pastes them into SQL.
func (s *Snapshot) asSQL(terms ...string) []string {
	plain := regexp.MustCompile(`^[A-Za-z_]\w*$`)
	if s.foldsCase {
		plain = regexp.MustCompile(`^[a-z_][a-z_0-9]*$`)
	}
	spelt := slices.Clone(terms)
	for i, term := range terms {
		if slices.Contains(s.columns, term) && (!plain.MatchString(term) || slices.Contains(s.keywords, strings.ToLower(term))) {
			spelt[i] = api.Quote(term)
		}
	}
	return spelt
}
