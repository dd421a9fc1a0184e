package build

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// revokeOthers takes back, from a table that the run keeps, what this role has
// granted and the config does not list. It comes before the hooks, which may grant more.
func (j *job) revokeOthers(ctx context.Context) error {
	grants := j.config.Get("grants")
	if !j.onPostgres() || !grants.Bool(false) || j.stored != "table" || j.outgoing != "" {
		return nil
	}
	var statements []string
	place := engine.Relation{Schema: j.session.Literal(j.place().Schema), Name: j.session.Literal(j.place().Name)}
	err := engine.Each(ctx, j.session, render("granted", place), func(row *sql.Rows) error {
		var privilege, grantee string
		err := row.Scan(&privilege, &grantee)
		for _, grant := range grants.Fields() {
			isListed := slices.ContainsFunc(grant.Value.Texts(), func(name string) bool { return strings.EqualFold(strings.Trim(name, `"`), grantee) })
			if isListed && strings.EqualFold(grant.Key, privilege) {
				return err
			}
		}
		if grantee != "PUBLIC" {
			grantee = j.session.Quote(grantee)
		}
		statements = append(statements, fmt.Sprintf("revoke %s on %s from %s", privilege, j.table(), grantee))
		return err
	})
	if err != nil {
		return err
	}
	return j.exec(ctx, statements...)
}

// applyGrants takes privileges and grantees as SQL, as dbt does.
func (j *job) applyGrants(ctx context.Context) error {
	for _, grant := range j.config.Get("grants").Fields() {
		grantees := strings.Join(grant.Value.Texts(), ", ")
		if !j.onPostgres() {
			j.project.Warn(errors.New("DuckDB has no users, so grants have no effect"))
		} else if grantees != "" {
			if err := j.exec(ctx, fmt.Sprintf("grant %s on %s to %s", grant.Key, j.table(), grantees)); err != nil {
				return grant.Value.Errorf("cannot grant %s: %w", grant.Key, err)
			}
		}
	}
	return nil
}
