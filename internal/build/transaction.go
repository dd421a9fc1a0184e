package build

import (
	"context"
	"errors"
	"slices"

	"asof/internal/engine"
	"asof/internal/project"
)

// transaction runs the work between the node's hooks, completely or not at all.
func (j *job) transaction(ctx context.Context, work ...step) error {
	if err := j.clearLeftovers(ctx); err != nil {
		return err
	}
	locked := j.place()
	if j.adapter.lacksTransactions {
		locked = engine.Relation{}
	}
	if err := j.session.Begin(ctx, locked); err != nil {
		return err
	}
	err := steps(ctx, slices.Concat([]step{j.begin}, work, []step{j.end, j.session.Commit})...)
	if err != nil {
		return errors.Join(err, j.session.Rollback())
	}
	return j.dropOutgoing(ctx)
}

// begin and end are the first and last steps of a node's transaction.
func (j *job) begin(ctx context.Context) error {
	return steps(ctx, j.hooks(project.PreHook, true), j.header)
}

func (j *job) end(ctx context.Context) error {
	return steps(ctx, j.revokeOthers, j.revokeBesideHistory, j.hooks(project.PostHook, true), j.persistDocs, j.applyGrants)
}

func (j *job) header(ctx context.Context) error {
	return j.execUsers(ctx, j.config.Get("sql_header").Text())
}

func (j *job) hooks(key string, inTransaction bool) step {
	return func(ctx context.Context) error {
		for _, hook := range j.config.Get(key).Items() {
			if j.DryRun || hook.Get("transaction").Bool(true) != inTransaction {
				continue
			}
			sql, err := j.scope.Render(hook.Get("sql"))
			if err != nil {
				return err
			}
			if err := j.execUsers(ctx, sql); err != nil {
				return hook.Get("sql").Errorf("a %s failed: %w", key, err)
			}
		}
		return nil
	}
}
