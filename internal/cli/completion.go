package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/engine"
)

// completionPatience is how long the Tab key may wait for a database.
const completionPatience = 2 * time.Second

// teachCompletion lets a shell offer the choices of flags, and histories where the command's usage has one.
func (a *app) teachCompletion(command *cobra.Command) {
	for _, choices := range [][]string{
		{"format", "table", "csv", "json"}, {"strategy", "check", "timestamp"}, {"deletes", "invalidate", "new_record", "ignore"},
		{"bad-keys", "refuse", "skip"}, {"dates", "dmy", "mdy"}, {"decimal", "point", "comma"}, {"totals", "skip", "keep"},
	} {
		if command.Flags().Lookup(choices[0]) != nil {
			_ = command.RegisterFlagCompletionFunc(choices[0], cobra.FixedCompletions(choices[1:], cobra.ShellCompDirectiveNoFileComp)) // the flag exists
		}
	}
	command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		switch argumentName(command.Use, len(args)) {
		case "TABLE", "HISTORY":
			names := slices.DeleteFunc(a.historyNames(command.Context()), func(name string) bool { return !strings.HasPrefix(name, typed) })
			return names, cobra.ShellCompDirectiveNoFileComp
		case "FILE", "FACTS", "SOURCE", "FOLDER":
			return nil, cobra.ShellCompDirectiveDefault
		default:
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
	}
}

// historyNames has none if anything fails, since a shell has no place for a message.
func (a *app) historyNames(ctx context.Context) (names []string) {
	ctx, cancel := context.WithTimeout(ctx, completionPatience)
	defer cancel()
	_ = a.withSession(ctx, readExisting, func(session engine.Session) (err error) {
		names, err = (&asker{app: a}).everyHistory(ctx, session)
		return err
	})
	return names
}
