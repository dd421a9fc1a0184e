package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/query"
)

func (a *app) joinCommand() *cobra.Command {
	var join query.Join
	var out outFlags
	command := &cobra.Command{
		Use:   "join FACTS HISTORY...",
		Short: "Give each fact the version that was in effect at its time",
		Long: `Give each fact the version that was in effect at its time. Each fact comes out exactly once.
FACTS is a table, a query, or a file that track could read; - is standard input.
With several histories, give --on once for each. Facts with no version give exit status 1.`,
		Example: `  asof join invoices.csv accounts --on account_id --time invoiced_at
  asof join payments customers merchants --on customer_id --on merchant_id --time paid_at --out fct_payments`,
		Args: takes(2, anyNumber),
	}
	joiner := a.newJoiner(command, func() {
		flags := command.Flags()
		flags.StringArrayVar(&join.Columns, "columns", nil, "take only these `COLUMNS`, each a name or NAME=EXPRESSION (default all)")
		flags.StringArrayVar(&join.Mini, "mini", nil, "take the key of the mini-dimension of these `COLUMNS` in their place")
		out.register(flags)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := out.validate(args[0]); err != nil {
			return err
		}
		return joiner.run(command.Context(), out.access(), args, func(facts query.Facts, lookups []query.Lookup) (tallies []query.Tally, err error) {
			join.Facts, join.Lookups = facts, lookups
			err = joiner.deliver(out, func(to query.Destination) (int64, error) {
				if tallies, err = join.Run(command.Context(), to); err != nil {
					return 0, err
				}
				return tallies[0].Facts(), nil
			})
			return tallies, err
		})
	}
	return command
}
