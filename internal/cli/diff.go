package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/query"
	"asof/internal/report"
)

func (a *app) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "diff TABLE TIME1 TIME2",
		Short:   "Show the keys added, changed and deleted between two times",
		Example: "  asof diff accounts 2026-01-01 now\n  asof diff accounts 2026-01-01 2026-03-01 --format json",
		Args:    takes(3, 3),
	}
	asker := a.newAsker(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		times, err := timesAround(command, args, 0)
		if err != nil {
			return err
		}
		return asker.ask(command.Context(), args[0], func(h *query.History, out *report.Sections) (string, error) {
			return h.Diff(command.Context(), times[0], times[1], out.Rows)
		})
	}
	return command
}
