package build

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	"asof/internal/engine"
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
	words, _ := j.tableWords()
	if unlogged := j.config.Get("unlogged"); strings.Contains(words, "unlogged") && j.stored == "" {
		j.project.Warn(unlogged.Errorf("asof does not make a history unlogged, because a crash of the server would empty it"))
	}
	session := j.session
	j.session = keptOpen{session}
	defer func() { j.session = session }()
	j.result.History, err = history.Record(ctx, session, history.Run{
		Table:           j.place(),
		Source:          history.Source{Query: j.result.SQL, Name: j.node.ID},
		Settings:        settings,
		At:              j.At,
		AtColumn:        j.AtColumn,
		Partial:         j.Partial,
		Replace:         j.Replace,
		AllowMassDelete: j.AllowMassDelete,
		AllowOverwrite:  j.AllowOverwrite,
		DryRun:          j.DryRun,
		Before:          j.begin,
		After: func(ctx context.Context) error {
			if j.stored == "" {
				return steps(ctx, j.createIndexes, func(ctx context.Context) error { return j.execUsers(ctx, j.words(j.adapter.finishHistory)) }, j.end)
			}
			return j.end(ctx)
		},
	})
	if err == nil {
		j.result.Message = j.result.History.Summary()
	}
	return err
}

// keptOpen is the session of a snapshot's hooks and of the macros that they call.
// After a commit there, the history would be written statement by statement.
type keptOpen struct{ engine.Session }

var (
	errEndsTransaction = errors.New("it would end the snapshot's transaction halfway; take out the commit, or give the hook transaction: false")

	quotedOrComment = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/`)
	transactionEnd  = regexp.MustCompile(`(?i)(^|;)\s*(commit|end|rollback|abort)\b`)
)

func endsTransaction(statements string) bool {
	return transactionEnd.MatchString(quotedOrComment.ReplaceAllString(statements, " "))
}

func (s keptOpen) Exec(ctx context.Context, statements string) (int64, error) {
	if endsTransaction(statements) {
		return 0, errEndsTransaction
	}
	return s.Session.Exec(ctx, statements)
}

func (s keptOpen) Query(ctx context.Context, statements string) (*sql.Rows, error) {
	if endsTransaction(statements) {
		return nil, errEndsTransaction
	}
	return s.Session.Query(ctx, statements)
}
