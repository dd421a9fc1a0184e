package cli

import (
	"io"

	"github.com/spf13/cobra"

	"asof/internal/query"
	"asof/internal/report"
	"asof/internal/web"
)

func (a *app) impactCommand() *cobra.Command {
	var impact query.Impact
	var page string
	command := &cobra.Command{
		Use:   "impact FACTS HISTORY",
		Short: "Show how far today's values misstate a measure",
		Long: `Show a measure by the value at each fact's time beside the same by today's value, how much
today's value misplaces, and the largest flows. FACTS is a table, a query or a file, as for join.`,
		Example: "  asof impact invoices.csv accounts --on account_id --time invoiced_at --by plan --sum amount",
		Args:    takes(2, 2),
	}
	joiner := a.newJoiner(command, func() {
		flags := command.Flags()
		flags.StringArrayVar(&impact.By, "by", nil, "`COLUMN` of the history to group by (repeatable)")
		flags.StringVar(&impact.Sum, "sum", "", "`COLUMN` of the facts to add up (default count them)")
		flags.IntVar(&impact.Flows, "flows", 10, "`NUMBER` of flows to show; 0 for all")
		flags.StringVar(&page, "html", "", "also write the report, with charts, as a page in this `FILE`")
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		if impact.By == nil {
			return wrongCallf("name the history's column to group by with --by")
		}
		if impact.Flows < 0 {
			return wrongCallf("--flows is %d; give a number of flows, or 0 for all", impact.Flows)
		}
		if command.Flags().Changed("html") {
			if err := checkPagePath(page); err != nil {
				return err
			}
			impact.Keep = new(query.Figures)
		}
		return joiner.run(command.Context(), readExisting, args, func(facts query.Facts, lookups []query.Lookup) ([]query.Tally, error) {
			impact.Facts, impact.Lookup = facts, lookups[0]
			out := report.NewSections(a.format, a.stdout)
			tally, err := impact.Run(command.Context(), out)
			if err != nil {
				return nil, err
			}
			if err = out.Close(); err == nil && page != "" {
				err = writePage(page, func(file io.Writer) error { return web.WriteImpact(file, impact, *impact.Keep, tally) })
			}
			return []query.Tally{tally}, err
		})
	}
	return command
}
