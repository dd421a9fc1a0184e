package mutate

import (
	"context"
	"fmt"
	"slices"

	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/api"
	"asof/internal/project/document"
)

// inMemory is the database that DuckDB has beside the target's.
const inMemory = "memory"

// NeedsWriting reports whether the workbench must be able to write to the target's database. DuckDB's scratch schema is in memory.
func NeedsWriting(p *project.Project) bool { return p.Target.Type != "duckdb" }

// scratchSchema names one that no other run has.
func scratchSchema(p *project.Project) engine.Relation {
	return engine.Relation{Database: p.Target.Database, Schema: "asof_mutate_" + p.InvocationID[:8]}
}

// dropScratch also runs after an interrupt.
func (m *mutation) dropScratch(ctx context.Context, bench *build.Workbench, schema engine.Relation) error {
	if m.Project.Target.Type == api.Postgres { // where a schema is named without its database
		schema.Database = ""
	}
	return bench.WithSession(context.WithoutCancel(ctx), func(ctx context.Context, session engine.Session) error {
		if _, err := session.Exec(ctx, "drop schema if exists "+schema.SQL(session)+" cascade"); err != nil {
			return fmt.Errorf("cannot drop the scratch schema %s: %w", schema.Schema, err)
		}
		return nil
	})
}

// scratchNames keeps each model's own name where it can, since SQL may name a column by its table.
func scratchNames(models []*project.Node) []string {
	var names []string
	for i, n := range models {
		name := n.Relation.Place().Name
		if engine.HasName(names, name) {
			name = fmt.Sprintf("m%d_%s", i, name)
		}
		names = append(names, name)
	}
	return names
}

// scratchMaterialization builds anything but a view as a plain table, which writes no file and keeps no earlier rows.
// A view in memory would look for a table that its SQL names by schema in memory too.
func scratchMaterialization(n *project.Node, schema engine.Relation) string {
	if how := n.Materialized(); how == "ephemeral" || how == "view" && schema.Database != inMemory {
		return how
	}
	return "table"
}

// rehearse builds a trial's models in the scratch schema, and runs its tests on them.
func (m *mutation) rehearse(ctx context.Context, t trial, schema engine.Relation, rewrite project.Rewrite) (verdicts, error) {
	for i, name := range scratchNames(t.models) {
		n := t.models[i]
		defer func(relation api.Relation, config *document.Value) { n.Relation, n.Config = relation, config }(n.Relation, n.Config)
		n.Relation = api.NewRelation(schema.Beside(name), "")
		// These could reach beyond the scratch schema.
		n.Config = n.Config.Without(project.PreHook, project.PostHook, "grants", "contract", "indexes", "persist_docs").
			With("materialized", document.Text(scratchMaterialization(n, schema)))
	}
	results, err := m.Bench.Run(ctx, slices.DeleteFunc(t.nodes(), (*project.Node).IsEphemeral), rewrite)
	ended := verdicts{}
	for _, result := range results {
		ended[result.Node.ID] = verdict{result.Status, result.Message}
	}
	return ended, err
}
