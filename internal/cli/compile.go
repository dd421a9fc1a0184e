package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/project"
)

func (a *app) compileCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "compile",
		Short:   "Write a dbt project's SQL to target/compiled",
		Example: "  asof compile\n  asof compile --select orders",
	}
	a.newGraphRun(command, project.Model, project.Snapshot, project.Test, project.Analysis).options.CompileOnly = true
	return command
}
