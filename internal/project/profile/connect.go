package profile

import (
	"context"

	"asof/internal/engine"
	"asof/internal/project/api"
)

// Access says how a command uses the target's database.
type Access struct {
	// ReadOnly writes nothing, and takes a file that does not exist as an empty database.
	ReadOnly bool
	// MemoryLimit, if set, wins over the profile's.
	MemoryLimit string
	// Waiting is called once if another process holds the database.
	Waiting func()
	// WaitingFor is called when another session of a server holds a table.
	WaitingFor func(engine.Relation)
}

// Connect opens the target's database.
func (t *Target) Connect(ctx context.Context, access Access) (engine.Database, error) {
	switch t.Type {
	case "duckdb":
		return t.connectDuckDB(ctx, access)
	case api.Postgres:
		return t.connectPostgres(ctx, access)
	default:
		return nil, t.Fields.Get("type").Errorf("asof has no engine for targets of type %s; it has duckdb and postgres", t.Type)
	}
}
