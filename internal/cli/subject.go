package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
)

// checker is what the commands that check and mend a history share.
type checker struct {
	*asker
	isCurrent, deletes string
}

func (a *app) newChecker(command *cobra.Command) *checker {
	c := &checker{asker: a.newAsker(command)}
	defer section(command.Flags(), foreignSection)()
	command.Flags().StringVar(&c.isCurrent, "is-current", "", "`COLUMN` or condition that marks the current version (default is_current)")
	command.Flags().StringVar(&c.deletes, "deletes", "", "`MODE` in which the table records a delete: invalidate, new_record or ignore")
	return c
}

// subject opens a table by the flags, and leaves the session in its zone.
func (c *checker) subject(ctx context.Context, session engine.Session, name string) (subject history.Subject, err error) {
	deletes := history.Deletes(strings.ReplaceAll(c.deletes, "-", "_"))
	if !slices.Contains([]history.Deletes{"", history.IgnoreDeletes, history.Invalidate, history.NewRecord}, deletes) {
		return subject, wrongCallf("--deletes is %q; choose invalidate, new_record or ignore", c.deletes)
	}
	table, settings, err := c.findVersions(ctx, session, name)
	if err != nil {
		return subject, err
	}
	if table.Last != nil {
		settings = table.Last.Settings
	}
	settings.Deletes = cmp.Or(deletes, settings.Deletes)
	h, err := c.open(ctx, session, name, true)
	if err != nil {
		return subject, err
	}
	return h.Subject(ctx, settings, c.isCurrent)
}
