package build

import (
	"context"
	"slices"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/project"
	"asof/internal/project/api"
)

func (r *run) newVars(ctx context.Context) jinja.Vars {
	var selected []string
	for _, n := range r.Nodes {
		selected = append(selected, n.ID)
	}
	const register = "register_upstream_external_models"
	vars := jinja.Vars{
		"selected_resources": jinja.FromGo(selected),
		register: jinja.NewFunction(register, func(jinja.Call) (starlark.Value, error) {
			if r.CompileOnly {
				return api.Nothing, nil
			}
			return api.Nothing, r.viewExternalParents(ctx)
		}),
	}
	for _, name := range []string{"results", "schemas", "database_schemas"} {
		vars[name] = starlark.Tuple{}
	}
	vars["selected_resources"].Freeze()
	return vars
}

// addResultVars gives on-run-end hooks what they may ask about the run.
func (r *run) addResultVars() {
	if len(r.project.Operations(project.OnRunEnd)) == 0 {
		return
	}
	var results, databaseSchemas []starlark.Value
	var seen []engine.Relation
	var schemas []string
	for _, result := range r.results {
		described := result.describe()
		api.Set(described, "node", r.project.Describe(result.Node))
		results = append(results, described)
		schema := schemaOf(result.Node)
		if result.Status != Success || !result.Node.Kind.IsBuilt() || slices.Contains(seen, schema) {
			continue
		}
		seen = append(seen, schema)
		databaseSchemas = append(databaseSchemas, starlark.Tuple{starlark.String(schema.Database), starlark.String(schema.Schema)})
		if !slices.Contains(schemas, schema.Schema) {
			schemas = append(schemas, schema.Schema)
		}
	}
	r.vars["results"], r.vars["database_schemas"] = starlark.NewList(results), starlark.NewList(databaseSchemas)
	r.vars["schemas"] = jinja.FromGo(schemas)
}
