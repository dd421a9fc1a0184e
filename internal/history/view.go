package history

import (
	"context"

	"asof/internal/engine"
)

// OpenView presents a view as a table that asof has not recorded. It is only for reading.
func OpenView(ctx context.Context, session engine.Session, name engine.Relation) (*Table, error) {
	columns, err := session.Describe(ctx, "select * from "+name.SQL(session))
	return &Table{Relation: name, Columns: columns, session: session}, err
}
