package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/project"
)

func (a *app) seedCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "seed",
		Short:   "Load a dbt project's CSV seeds",
		Example: "  asof seed\n  asof seed --select countries --full-refresh",
	}
	a.newGraphRun(command, project.Seed)
	return command
}
