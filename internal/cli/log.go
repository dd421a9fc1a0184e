package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/query"
	"asof/internal/report"
)

func (a *app) logCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "log TABLE KEY...",
		Short: "Show one key's versions: what changed, when, and for how long",
		Long: "Show one key's versions. A * marks each value that changed.\n" +
			"A key of several columns takes a value for each; NULL stands for a missing one.",
		Example: "  asof log accounts 1002\n  asof log prices EU sku-17",
		Args:    takes(2, anyNumber),
	}
	asker := a.newAsker(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return asker.ask(command.Context(), args[0], func(h *query.History, out *report.Rows) (string, error) {
			return h.Log(command.Context(), args[1:], out)
		})
	}
	return command
}
