package source

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/engine/postgres"
)

// Server names a table or a query on a PostgreSQL server.
type Server struct {
	URL, Table, Query string
	// Snapshot, if set, is one that another session exported, and the rows are read as of it.
	Snapshot string
}

// Copy is what a server held at one moment. Close removes it from the disk.
type Copy struct {
	*engine.Dump
	// Name tells where it came from, without a user or a password.
	Name string
	// At is on the server's clock.
	At time.Time
	// Table and Key are a table's own name and primary key.
	Table string
	Key   []string

	folder string
}

// Read copies the rows, in one read-only transaction, for an engine of that name.
func (s Server) Read(ctx context.Context, forEngine string) (c *Copy, err error) {
	db, err := postgres.Open(ctx, s.URL, postgres.Options{Snapshot: s.Snapshot})
	if err != nil {
		return nil, NotReached{err}
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	session, err := db.Session(ctx)
	if err != nil {
		return nil, NotReached{err}
	}
	defer func() { err = errors.Join(err, session.Close()) }()

	c = &Copy{Name: "a query at " + db.Address()}
	earlier, query := engine.SplitOffLast(s.Query)
	if s.Table != "" {
		table, err := postgres.FindTable(ctx, session, s.Table)
		if err != nil {
			return nil, NotReached{fmt.Errorf("%s: %w", db.Address(), err)}
		}
		c.Name, c.Table, c.Key = table.String()+" at "+db.Address(), table.Name, table.Key
		query = "select * from " + table.SQL(session)
	} else if earlier != "" || query == "" {
		return nil, NotReached{errors.New("--query must hold one query")}
	}
	if err := checkColumns(ctx, session, query); err != nil {
		return nil, NotReached{fmt.Errorf("cannot read %s: %w", c.Name, err)}
	}
	if c.At, err = session.Now(ctx); err != nil {
		return nil, err
	}
	if c.folder, err = os.MkdirTemp("", "asof-"); err != nil {
		return nil, err
	}
	if c.Dump, err = session.Export(ctx, query, filepath.Join(c.folder, "dump"), forEngine); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read %s: %w", c.Name, err), c.Close())
	}
	return c, nil
}

// checkColumns refuses columns that could be told apart only by their place.
func checkColumns(ctx context.Context, session engine.Session, query string) error {
	columns, err := session.Describe(ctx, query)
	if err != nil {
		return err
	}
	names := engine.Names(columns)
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("two columns are named %q; give each its own name with AS", name)
		}
	}
	if len(names) == 0 {
		return errors.New("it has no columns")
	}
	return nil
}

// IsSameTable reports whether an earlier copy's Name has this one's schema and table. The server may have moved.
func (c *Copy) IsSameTable(name string) bool {
	return strings.HasPrefix(name, c.Name[:strings.LastIndex(c.Name, " at ")]+" at ")
}

// NotReached is a server, table or query that was named wrongly, or is not there.
type NotReached struct{ error }

// Close ends the use of the dump.
func (c *Copy) Close() error { return os.RemoveAll(c.folder) }
