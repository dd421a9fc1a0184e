package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/query"
	"asof/internal/report"
)

func (a *app) atCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "at TIME TABLE",
		Short:   "Show a table as it was",
		Long:    "Show a table as it was. A date means the start of that day, in the table's time zone.",
		Example: "  asof at 2026-02-15 accounts\n  asof at now accounts --format csv",
		Args:    takes(2, 2),
	}
	asker := a.newAsker(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		at, err := timesAround(command, args, 1)
		if err != nil {
			return err
		}
		return asker.ask(command.Context(), args[1], func(h *query.History, out *report.Sections) (string, error) {
			return h.At(command.Context(), at[0], out.Rows)
		})
	}
	return command
}
