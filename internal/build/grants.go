package build

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
	"asof/internal/project/document"
)

// grant is one privilege of the config grants. Its words are SQL, as in dbt.
type grant struct {
	table engine.Relation
	document.Field
}

// grantedTables are the node's, and a history's ledger, without which its readers could not ask about it.
func (j *job) grantedTables() []engine.Relation {
	if j.node.Kind == project.Snapshot {
		return []engine.Relation{j.place(), j.place().Beside(history.Ledger.Of(j.place().Name))}
	}
	return []engine.Relation{j.place()}
}

func (j *job) grants() (grants []grant) {
	for _, table := range j.grantedTables() {
		for _, field := range j.config.Get("grants").Fields() {
			if table == j.place() || strings.EqualFold(field.Key, "select") {
				grants = append(grants, grant{table, field})
			}
		}
	}
	return grants
}

func (g grant) gives(table engine.Relation, privilege, grantee string) bool {
	return g.table == table && strings.EqualFold(g.Key, privilege) &&
		slices.ContainsFunc(g.Value.Texts(), func(name string) bool { return strings.EqualFold(strings.Trim(name, `"`), grantee) })
}

// revokeOthers takes back, from a table that the run keeps, what this role has
// granted and the config does not list. It comes before the hooks, which may grant more.
func (j *job) revokeOthers(ctx context.Context) error {
	grants := j.grants()
	if j.adapter.granted == "" || grants == nil || j.stored != "table" || j.outgoing != "" {
		return nil
	}
	return j.revokeFrom(ctx, grants, j.grantedTables()...)
}

// revokeBesideHistory keeps the tables that hold a history's rows from having rights that the config does not give the
// history. It comes after the run, which may have made them with the schema's default privileges.
func (j *job) revokeBesideHistory(ctx context.Context) error {
	if j.node.Kind != project.Snapshot || j.adapter.granted == "" || j.grants() == nil {
		return nil
	}
	var allowed []grant
	var tables []engine.Relation
	for _, companion := range []history.Companion{history.Journal, history.EventLog} {
		tables = append(tables, j.place().Beside(companion.Of(j.place().Name)))
		for _, field := range j.config.Get("grants").Fields() {
			allowed = append(allowed, grant{tables[len(tables)-1], field})
		}
	}
	return j.revokeFrom(ctx, allowed, tables...)
}

func (j *job) revokeFrom(ctx context.Context, grants []grant, tables ...engine.Relation) error {
	var statements []string
	for _, table := range tables {
		literals := engine.Relation{Database: j.session.Quote(table.Database), Schema: j.session.Literal(table.Schema), Name: j.session.Literal(table.Name)}
		err := engine.Each(ctx, j.session, render(j.adapter.granted, literals), func(row *sql.Rows) error {
			var privilege, grantee string
			err := row.Scan(&privilege, &grantee)
			if !slices.ContainsFunc(grants, func(g grant) bool { return g.gives(table, privilege, grantee) }) {
				if grantee != "PUBLIC" {
					grantee = j.session.Quote(grantee)
				}
				statements = append(statements, fmt.Sprintf("revoke %s on %s from %s", privilege, table.SQL(j.session), grantee))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return j.exec(ctx, statements...)
}

func (j *job) applyGrants(ctx context.Context) error {
	for _, g := range j.grants() {
		lists := g.Value.Texts()
		if j.adapter.granted == "" {
			j.project.Warn(errors.New(j.adapter.title + " has no users, so grants have no effect"))
			continue
		} else if !j.adapter.grantsSingly {
			lists = []string{strings.Join(lists, ", ")}
		}
		for _, grantees := range slices.DeleteFunc(lists, func(list string) bool { return list == "" }) {
			if err := j.exec(ctx, fmt.Sprintf("grant %s on %s to %s", g.Key, g.table.SQL(j.session), grantees)); err != nil {
				return g.Value.Errorf("cannot grant %s: %w", g.Key, err)
			}
		}
	}
	return nil
}
