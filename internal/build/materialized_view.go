package build

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/project/api"
)

const materializedView = "materialized_view"

// buildMaterializedView refreshes one that exists. As in dbt, a changed query needs --full-refresh.
func (j *job) buildMaterializedView(ctx context.Context) error {
	if err := j.lookAgain(ctx); err != nil {
		return err
	}
	if j.stored != materializedView || j.isFullRefresh() {
		return j.transaction(ctx, func(ctx context.Context) error {
			return j.replace(ctx, materializedView, func(ctx context.Context, view api.Relation) error {
				return j.createAs(ctx, "create materialized view "+view.String()+" as", j.result.SQL)
			})
		}, j.createIndexes)
	}
	changes, err := j.indexChanges(ctx)
	if err != nil {
		return err
	}
	switch policy := j.config.Get("on_configuration_change"); {
	case changes == nil || cmp.Or(policy.Text(), "apply") == "apply":
	case policy.Text() == "continue":
		j.project.Warn(policy.Errorf("the indexes of %s have changed, and on_configuration_change is continue, so it was left as it is", j.place()))
		return nil
	default:
		return policy.Errorf("the indexes of %s have changed, and on_configuration_change is %s; set it to apply, or pass --full-refresh", j.place(), policy.Text())
	}
	return j.transaction(ctx, func(ctx context.Context) error {
		return j.execUsers(ctx, strings.Join(append(changes, "refresh materialized view "+j.table()), ";\n"))
	})
}

// indexChanges are the statements that turn the stored indexes into those of the config.
func (j *job) indexChanges(ctx context.Context) (statements []string, err error) {
	wanted, err := j.indexes()
	if err != nil {
		return nil, err
	}
	err = engine.Each(ctx, j.session, render("indexes", j.session.Literal(j.table())), func(row *sql.Rows) error {
		var name string
		var stored index
		err := row.Scan(&name, &stored.unique, &stored.method, &stored.columns)
		if i := slices.IndexFunc(wanted, stored.isLike); i >= 0 {
			wanted = slices.Delete(wanted, i, i+1)
		} else {
			statements = append(statements, fmt.Sprint("drop index ", name))
		}
		return err
	})
	for _, missing := range wanted {
		statements = append(statements, j.creating(missing))
	}
	return statements, err
}
