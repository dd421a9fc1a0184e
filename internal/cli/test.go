package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/project"
)

func (a *app) testCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "test",
		Short:   "Run a dbt project's data tests and unit tests",
		Example: "  asof test\n  asof test --select orders,test_type:unit",
	}
	a.newGraphRun(command, project.Test, project.UnitTest)
	a.storeFailuresFlag(command)
	return command
}

func (a *app) storeFailuresFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.projectFlags.StoreFailures, "store-failures", false, "keep each data test's failing rows in a table (DBT_STORE_FAILURES)")
}
