package build

import (
	"context"
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/project"
)

// schema is one that the run builds in. Listing it is slow where it is full, so
// that is done once: each node changes only its own entry.
type schema struct {
	// entries are what stood in it when the nodes began, by lower-case name.
	entries map[string][]engine.Entry
	dialect engine.Dialect
	// err fails the schema's nodes, and no others.
	err error
}

func schemaOf(n *project.Node) engine.Relation { return n.Relation.Place().Beside("") }

func (r *run) createSchemas(ctx context.Context, session engine.Session) error {
	r.schemas = map[engine.Relation]*schema{}
	for _, n := range r.Nodes {
		if (n.Kind.IsBuilt() || r.storesFailures(n)) && n.Err == nil && r.schemas[schemaOf(n)] == nil {
			r.schemas[schemaOf(n)] = &schema{err: r.createSchema(ctx, session, schemaOf(n))}
		}
	}
	return ctx.Err()
}

func (r *run) createSchema(ctx context.Context, session engine.Session, name engine.Relation) error {
	if own := r.project.Target.Database; r.adapter.hasOneDatabase && name.Database != "" && !strings.EqualFold(name.Database, own) {
		return fmt.Errorf("it is in the database %s, which a connection to %s cannot reach", name.Database, own)
	}
	_, err := session.Exec(ctx, session.CreateSchema(name))
	return err
}

func (r *run) listSchemas(ctx context.Context, session engine.Session) error {
	for name, schema := range r.schemas {
		entries, err := session.Relations(ctx, name)
		if err != nil {
			return err
		}
		schema.dialect, schema.entries = session, map[string][]engine.Entry{}
		for _, entry := range entries {
			key := strings.ToLower(entry.Name)
			schema.entries[key] = append(schema.entries[key], entry)
		}
	}
	return nil
}

// kindOf returns nothing if the name is free.
func (s *schema) kindOf(name string) string {
	if entry, found := project.FindEntry(s.dialect, s.entries[strings.ToLower(name)], name); found {
		return project.KindOf(entry)
	}
	return ""
}
