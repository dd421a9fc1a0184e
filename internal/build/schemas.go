package build

import (
	"context"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
)

// schema is one that the run builds in. Listing it is slow where it is full, so
// that is done once: each node changes only its own entry.
type schema struct {
	// entries are what stood in it when the nodes began, by lower-case name.
	entries map[string]engine.Entry
	// err fails the schema's nodes, and no others.
	err error
}

func schemaOf(n *project.Node) engine.Relation { return n.Relation.Place().Beside("") }

func (r *run) createSchemas(ctx context.Context, session engine.Session) error {
	r.schemas = map[engine.Relation]*schema{}
	for _, n := range r.Nodes {
		if (n.Kind.IsBuilt() || r.storesFailures(n)) && n.Err == nil && r.schemas[schemaOf(n)] == nil {
			_, err := session.Exec(ctx, createSchema(n))
			r.schemas[schemaOf(n)] = &schema{entries: map[string]engine.Entry{}, err: err}
		}
	}
	return ctx.Err()
}

func createSchema(n *project.Node) string {
	relation := n.Relation
	relation.Path[2] = ""
	return "create schema if not exists " + relation.String()
}

func (r *run) listSchemas(ctx context.Context, session engine.Session) error {
	for name, schema := range r.schemas {
		entries, err := session.Relations(ctx, name)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			schema.entries[strings.ToLower(entry.Name)] = entry
		}
	}
	return nil
}

// kindOf returns table or view, or nothing if the name is free.
func (s *schema) kindOf(name string) string {
	if entry, found := s.entries[strings.ToLower(name)]; found {
		return project.KindOf(entry)
	}
	return ""
}
