package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/project"
)

func (a *app) buildCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "build",
		Short:   "Run a dbt project's seeds, snapshots, models and tests, in order",
		Example: "  asof build\n  asof build --select source:app+ --exclude tag:slow",
	}
	a.newGraphRun(command, project.Seed, project.Snapshot, project.Model, project.Test, project.UnitTest).snapshotFlags(command)
	a.storeFailuresFlag(command)
	return command
}
