package postgres

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"asof/internal/engine"
)

// Export reads in one read-only transaction, so no other may be under way.
func (s *session) Export(ctx context.Context, query, path, forEngine string) (_ *engine.Dump, err error) {
	if _, err := s.Exec(ctx, render("begin export", s.db.options.Snapshot)); err != nil {
		return nil, errors.Join(err, s.Rollback())
	}
	defer func() { err = errors.Join(err, s.Rollback()) }()
	columns, ids, err := s.describe(ctx, query)
	if err != nil {
		return nil, err
	}
	query = respelled(query, len(columns), func(i int, cell string) string {
		switch s.fitToDump(&columns[i], ids[i], forEngine) {
		case asJSON:
			return "to_json(" + cell + ")"
		case asText:
			return "cast(" + cell + " as text)"
		default:
			return cell
		}
	})
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	dump := &engine.Dump{Path: path, Columns: columns}
	out := &rowWriter{Writer: bufio.NewWriterSize(file, 1<<20), dump: dump, notesNaN: forEngine != s.Name()}
	err = s.wire(func(conn *pgconn.PgConn) error {
		tag, err := conn.CopyTo(ctx, out, "copy (\n"+query+"\n) to stdout")
		dump.Rows = tag.RowsAffected()
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	return dump, errors.Join(orCancelled(ctx, err), file.Close())
}

// spelling is how a dump has a column's values.
type spelling int

const (
	asItIs spelling = iota
	asJSON
	// asText leaves out the padding of a character(n).
	asText
)

// fitToDump gives a column the type that it has in a dump for that engine.
func (s *session) fitToDump(c *engine.Column, id typeID, forEngine string) spelling {
	if forEngine == s.Name() && id.isBuiltIn() {
		return asItIs
	}
	t := c.Type
	switch c.Type = t.Portable(); {
	case t.Element != nil:
		return asJSON
	case t.Kind == engine.Text && t.Size < 0:
		return asText
	default:
		return asItIs
	}
}

// rowWriter gets one row in each write, as the server sends them.
type rowWriter struct {
	*bufio.Writer
	dump     *engine.Dump
	notesNaN bool
}

func (w *rowWriter) Write(row []byte) (int, error) {
	w.dump.LongestRow = max(w.dump.LongestRow, len(row))
	if w.notesNaN && bytes.Contains(row, []byte("NaN")) {
		w.noteNaN(row)
	}
	return w.Writer.Write(row)
}

// noteNaN lifts the limit of a numeric that holds NaN, as no other engine's decimal can.
func (w *rowWriter) noteNaN(row []byte) {
	for i, cell := range bytes.Split(bytes.TrimSuffix(row, []byte("\n")), []byte("\t")) {
		if t := &w.dump.Columns[i].Type; t.Kind == engine.Decimal && string(cell) == "NaN" {
			*t = engine.Type{Kind: engine.Decimal}
		}
	}
}

func (s *session) Import(ctx context.Context, dump *engine.Dump, beside engine.Relation, purpose string) (query, scratch string, err error) {
	nulls := make([]string, len(dump.Columns))
	for i, c := range dump.Columns {
		if len(c.Name) > engine.LongestName {
			return "", "", nameTooLong(c.Name)
		}
		nulls[i] = fmt.Sprintf("cast(null as %s) as c%d", s.TypeName(c.Type), i)
	}
	scratch, createAs := s.Scratch(beside, purpose)
	if _, err := s.Exec(ctx, createAs+" select "+strings.Join(nulls, ", ")+" with no data"); err != nil {
		return "", "", err
	}
	file, err := os.Open(dump.Path)
	if err != nil {
		return "", "", err
	}
	err = s.wire(func(conn *pgconn.PgConn) error {
		_, err := conn.CopyFrom(ctx, file, "copy "+scratch+" from stdin")
		return withPlace(err, dump)
	})
	named := make([]string, len(dump.Columns))
	for i, c := range dump.Columns {
		named[i] = fmt.Sprintf("c%d as %s", i, s.Quote(c.Name))
	}
	return "select " + strings.Join(named, ", ") + " from " + scratch, scratch, errors.Join(orCancelled(ctx, err), file.Close())
}

// withPlace adds the row, and the column if the server names it, to the failure of a COPY.
func withPlace(err error, dump *engine.Dump) error {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		_, place, _ := strings.Cut(failure.Where, ", line ")
		var row, column int
		switch found, _ := fmt.Sscanf(place, "%d, column c%d", &row, &column); found {
		case 1:
			failure.Message = fmt.Sprintf("row %d: %s", row, failure.Message)
		case 2:
			failure.Message = fmt.Sprintf("row %d, column %q: %s", row, dump.Columns[column].Name, failure.Message)
		}
	}
	return err
}
