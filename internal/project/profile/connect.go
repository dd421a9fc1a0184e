package profile

import (
	"context"

	"asof/internal/engine"
)

// Access says how a command uses the target's database.
type Access struct {
	// ReadOnly writes nothing, and takes a file that does not exist as an empty database.
	ReadOnly bool
	// MemoryLimit, if set, wins over the profile's.
	MemoryLimit string
	// Waiting is called once if another process holds the database.
	Waiting func()
}

// Connect opens the target's database.
func (t *Target) Connect(ctx context.Context, access Access) (engine.Database, error) {
	switch t.Type {
	case "duckdb":
		return t.connectDuckDB(ctx, access)
	default:
		return nil, t.Fields.Get("type").Errorf("asof has no engine for targets of type %s; it has duckdb", t.Type)
	}
}
