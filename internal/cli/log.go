package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"asof/internal/query"
	"asof/internal/report"
)

func (a *app) logCommand() *cobra.Command {
	var by []string
	command := &cobra.Command{
		Use:   "log TABLE KEY...",
		Short: "Show one key's versions, or the time that all keys spent in each state",
		Long: "Show one key's versions: what changed, when, and for how long. A * marks each value that changed.\n" +
			"A key of several columns takes a value for each; NULL stands for a missing one.\n" +
			"With --by in place of a key, show how long each value lasted over all keys, and the moves between values.",
		Example: "  asof log accounts 1002\n  asof log prices EU sku-17\n  asof log leads --by status",
		Args: func(command *cobra.Command, args []string) error {
			switch {
			case by == nil:
				return takes(2, anyNumber)(command, args)
			case len(args) != 1:
				return errors.New("--by is about all keys; give it a table and no key")
			}
			return nil
		},
	}
	command.Flags().StringArrayVar(&by, "by", nil, "`COLUMN` that holds a state, such as a status (repeatable)")
	asker := a.newAsker(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return asker.ask(command.Context(), args[0], func(h *query.History, out *report.Sections) (string, error) {
			if by != nil {
				return "", h.Stays(command.Context(), by, out)
			}
			return h.Log(command.Context(), args[1:], out.Rows)
		})
	}
	return command
}
