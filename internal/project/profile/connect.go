package profile

import (
	"context"
	"maps"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/snowflake"
	"asof/internal/engine/trino"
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

// driver reads and opens one type of target.
type driver struct {
	// read checks the target's fields, and fills in their defaults.
	read    func(*Target) error
	connect func(*Target, context.Context, Access) (engine.Database, error)
}

func drivers() map[string]driver {
	return map[string]driver{
		"duckdb":       {(*Target).fillDuckDBDefaults, (*Target).connectDuckDB},
		snowflake.Name: {(*Target).readSnowflakeFields, (*Target).connectSnowflake},
		trino.Name:     {(*Target).readTrinoFields, (*Target).connectTrino},
		api.Postgres:   {(*Target).readPostgresFields, (*Target).connectPostgres},
	}
}

// Adapter tells how templates see the target's engine.
func (t *Target) Adapter() api.Adapter { return api.AdapterFor(t.Type) }

// Connect opens the target's database.
func (t *Target) Connect(ctx context.Context, access Access) (engine.Database, error) {
	if d, found := drivers()[t.Type]; found {
		return d.connect(t, ctx, access)
	}
	return nil, t.Fields.Get("type").Errorf("asof has no engine for targets of type %s; it has %s", t.Type, strings.Join(slices.Sorted(maps.Keys(drivers())), ", "))
}
