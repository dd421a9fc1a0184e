package build

import (
	"context"
	"errors"

	"asof/internal/history"
	"asof/internal/project"
)

// takeSnapshot leaves every rule to package history. It never rebuilds the table, whatever --full-refresh says.
func (j *job) takeSnapshot(ctx context.Context) error {
	settings, err := j.node.HistorySettings()
	if err != nil {
		return err
	}
	if project.IsBlank(j.result.SQL) {
		return errors.New("the snapshot has no query")
	}
	j.result.History, err = history.Record(ctx, j.session, history.Run{
		Table:           j.place(),
		Source:          history.Source{Query: j.result.SQL, Name: j.node.ID},
		Settings:        settings,
		At:              j.At,
		AllowMassDelete: j.AllowMassDelete,
		DryRun:          j.DryRun,
		Before:          j.begin,
		After: func(ctx context.Context) error {
			if j.stored == "" {
				return steps(ctx, j.createIndexes, j.end)
			}
			return j.end(ctx)
		},
	})
	if err == nil {
		j.result.Message = j.result.History.Summary()
	}
	return err
}
