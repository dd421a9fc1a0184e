package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/project"
)

func (a *app) runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "run",
		Short:   "Build a dbt project's models",
		Example: "  asof run\n  asof run --select +orders --full-refresh",
	}
	a.newGraphRun(command, project.Model)
	return command
}
