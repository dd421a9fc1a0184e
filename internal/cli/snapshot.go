package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/history"
	"asof/internal/project"
)

func (a *app) snapshotCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "snapshot",
		Short:   "Take a dbt project's snapshots",
		Example: "  asof snapshot\n  asof snapshot --select accounts_history --dry-run",
	}
	g := a.newGraphRun(command, project.Snapshot)
	g.snapshotFlags(command)
	command.Flags().BoolVar(&g.options.DryRun, "dry-run", false, "print the counts and the SQL; write nothing and run no hooks")
	return command
}

func (g *graphRun) snapshotFlags(command *cobra.Command) {
	command.Flags().Func("at", "`TIME` at which the snapshots are taken (default now)", func(text string) (err error) {
		g.options.At, err = history.ParseMoment(text)
		return err
	})
	command.Flags().StringVar(&g.options.AtColumn, "at-column", "", "`COLUMN` that dates each row, if the source is an archive of many extracts")
	command.Flags().BoolVar(&g.options.Partial, "partial", false, "the source has only some keys, so a missing one is not deleted")
	command.Flags().BoolVar(&g.options.Replace, "replace", false, "correct the run that is recorded at the time of --at")
	command.MarkFlagsMutuallyExclusive("at", "at-column")
	command.Flags().BoolVar(&g.options.AllowMassDelete, "allow-mass-delete", false, "let this run delete more than max_deletes, or everything")
	command.Flags().BoolVar(&g.options.AllowOverwrite, "allow-overwrite", false, "let a column's new type overwrite what its former type recorded")
}
