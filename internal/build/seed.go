package build

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/report"
)

// seedLoad is a seed on its way into its table.
type seedLoad struct {
	*job
	*seedFile
	// columns are the names as SQL.
	columns []string
	types   []seedType
	// clearing empties a table that is kept. It waits until the rows are known to load, where nothing can be rolled back.
	clearing []string
}

func (j *job) loadSeed(ctx context.Context) error {
	if j.stored != "" && j.stored != "table" {
		return fmt.Errorf("%s is a view; drop it, or give the seed another name", j.place())
	}
	file, err := j.readSeed()
	if err != nil {
		return err
	}
	if len(file.names) == 1 && strings.ContainsAny(file.names[0], ",;\t|") {
		j.project.Warn(j.node.Errorf("the seed has the one column %q; if its columns are not parted by %q, set the config delimiter", file.names[0], file.delimiter))
	}
	s := seedLoad{job: j, seedFile: file, columns: file.names}
	if j.config.Get("quote_columns").Bool(!j.adapter.foldsSeedColumns) {
		s.columns = j.quoted(file.names)
	}
	for i, name := range file.names {
		if chosen := j.config.Get("column_types", name); chosen != nil {
			s.types = append(s.types, textType(chosen.Text()))
		} else {
			s.types = append(s.types, file.inferType(i))
		}
	}
	j.result.Rows = int64(len(file.rows))
	j.result.Message = report.Counted(j.result.Rows, "row")
	if j.stored == "" || j.isFullRefresh() {
		return j.transaction(ctx, j.makeWay, s.create, s.fill, j.createIndexes)
	}
	s.clearing = []string{"delete from " + s.table()}
	return j.transaction(ctx, s.checkStored, func(ctx context.Context) error {
		if err := s.fill(ctx); err != nil {
			return fmt.Errorf("%w\nif the seed's columns or their types have changed, pass --full-refresh", err)
		}
		return nil
	})
}

func (s seedLoad) create(ctx context.Context) error {
	definitions := make([]string, len(s.columns))
	for i, column := range s.columns {
		definitions[i] = column + " " + cmp.Or(s.adapter.seedTypes[s.types[i].sql], s.types[i].sql)
	}
	before, after := s.tableWords()
	return s.exec(ctx, before+s.table()+columnList(definitions)+after)
}

// checkStored is for a table that is kept, as in dbt, and so its types.
func (s seedLoad) checkStored(ctx context.Context) error {
	stored, err := s.describe(ctx, s.table())
	if err != nil {
		return err
	}
	for i, name := range s.names {
		if column, _ := engine.FindColumn(stored, name); isWhole(column.Type) && s.types[i].sql == "float8" {
			return fmt.Errorf("%s now has fractions, which its table's %s would round; pass --full-refresh", name, column.Type.Name)
		}
	}
	return nil
}

func isWhole(t engine.Type) bool {
	return t.Kind == engine.Integer || t.Kind == engine.Decimal && t.Size > 0 && t.Scale == 0
}

func (s seedLoad) fill(ctx context.Context) error {
	if s.adapter.readsSeeds && s.config.Get("fast").Bool(true) {
		return s.copy(ctx)
	}
	return s.bulkLoad(ctx)
}

// copy lets DuckDB read the file, as dbt-duckdb does, so that each cell gets the same value.
func (s seedLoad) copy(ctx context.Context) error {
	path, err := filepath.Abs(s.node.FilePath())
	if err == nil {
		err = s.exec(ctx, s.clearing...)
	}
	if err != nil {
		return err
	}
	loaded, err := s.session.Exec(ctx, fmt.Sprintf("copy %s %s from %s (format csv, header true, delimiter %s)",
		s.table(), inParentheses(s.columns), s.session.Literal(path), s.session.Literal(s.delimiter)))
	if err != nil {
		gist, _, _ := strings.Cut(project.WithDetail(err).Error(), "\n\n")
		gist, _, _ = strings.Cut(gist, "\nThe search space")
		return fmt.Errorf("cannot load the seed: %s\nmend the file's cells or line ends, or set the config column_types", gist)
	}
	if loaded < s.result.Rows { // DuckDB guesses at comments and quotes
		return fmt.Errorf("DuckDB read %d of the seed's %d rows; set the config fast to false", loaded, s.result.Rows)
	}
	return nil
}

// bulkLoad hands the engine the cells as asof has read them.
func (s seedLoad) bulkLoad(ctx context.Context) error {
	columns, err := s.loadedColumns(ctx)
	if err != nil {
		return err
	}
	if len(s.rows) == 0 {
		return s.exec(ctx, s.clearing...)
	}
	return engine.WithDumpPath(func(path string) error {
		dump, err := engine.WriteDump(path, s.deliver)
		if err != nil {
			return err
		}
		dump.Columns = columns
		query, scratch, err := s.session.Import(ctx, dump, s.place(), "seed")
		if err == nil {
			err = s.exec(ctx, append(s.clearing, "insert into "+s.table()+" "+inParentheses(s.columns)+" "+query)...)
		}
		if err != nil {
			return fmt.Errorf("cannot load the seed: %w", err)
		}
		if scratch == "" {
			return nil
		}
		return s.exec(ctx, "drop table "+scratch)
	})
}

var endsInOffset = regexp.MustCompile(`T.*[-+Z]`)

// loadedColumns have the table's types, except that a time with an offset is read as an instant, and so moves to the session's zone.
func (s seedLoad) loadedColumns(ctx context.Context) ([]engine.Column, error) {
	columns, err := s.session.Describe(ctx, "select "+strings.Join(s.columns, ", ")+" from "+s.table())
	for i, column := range columns {
		hasOffset := func(row []string) bool { return s.types[i].sql == "timestamp" && endsInOffset.MatchString(row[i]) }
		if column.Type.Kind == engine.Timestamp && slices.ContainsFunc(s.rows, hasOffset) {
			columns[i].Type = engine.Type{Kind: engine.TimestampTZ, Scale: 6}
		}
	}
	return columns, err
}

func (s seedLoad) deliver(out engine.Sink) error {
	cells := make([]sql.NullString, len(s.columns))
	for _, row := range s.rows {
		for i, cell := range row {
			if cells[i].Valid = !isNullCell(cell); cells[i].Valid {
				cells[i].String = s.types[i].value(cell)
			}
		}
		if err := out.Row(cells); err != nil {
			return err
		}
	}
	return nil
}
