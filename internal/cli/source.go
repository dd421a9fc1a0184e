package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"asof/internal/build"
	"asof/internal/project"
)

func (a *app) sourceCommand() *cobra.Command {
	freshness := &cobra.Command{
		Use:     "freshness",
		Aliases: []string{"snapshot-freshness"},
		Short:   "Check the age of each source's latest row",
		Example: "  asof source freshness\n  asof source freshness --select source:app",
	}
	freshness.Flags().SortFlags = false
	g := a.newGraphRun(freshness, project.Source)
	g.options.Freshness = true
	freshness.Flags().StringVarP(&g.options.Output, "output", "o", "", "`FILE` for the results (default target/sources.json)")
	command := &cobra.Command{Use: "source", Short: "Check that a dbt project's sources are fresh", Example: freshness.Example, Args: cobra.NoArgs}
	command.RunE = func(*cobra.Command, []string) error { return wrongCallf("did you mean 'asof source freshness'?") }
	command.AddCommand(freshness)
	return command
}

// hasFreshness also holds for a source whose settings are at fault, so that the run tells of it.
func hasFreshness(p *project.Project, n *project.Node) bool {
	criteria, err := p.Freshness(n)
	return err != nil || criteria.IsSet()
}

func freshnessRow(result build.Result) *row {
	r, f := new(row), result.Freshness
	if f == nil {
		f = new(build.Freshness)
	}
	r.text("node", result.Node.ID)
	r.text("relation", result.Relation)
	if result.Node.Kind == project.Source {
		r.text("status", result.FreshnessStatus())
	} else {
		r.text("status", string(result.Status))
	}
	r.text("message", result.Message)
	r.time("max_loaded_at", f.LoadedAt, false)
	r.number("age_seconds", 0)
	r.cells[len(r.cells)-1].String = strconv.FormatFloat(f.Age(), 'f', -1, 64)
	r.nullIf(f.LoadedAt.IsZero())
	return r
}
