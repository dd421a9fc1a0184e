package cli

import (
	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/query"
)

func (a *app) dimensionCommand() *cobra.Command {
	var dimension query.Dimension
	var mini []string
	var out outFlags
	command := &cobra.Command{
		Use:   "dimension HISTORY",
		Short: "Make a Type 2 dimension, or a mini-dimension, from a history",
		Long: `Make a Type 2 dimension: each version with a surrogate key, valid_from, valid_to, is_current and
version_number. A key's first version reaches back to its creation, or to 1900. Delete markers are left out.`,
		Example: `  asof dimension accounts --created-at signed_up_at --out dim_accounts
  asof dimension accounts --columns plan,region --merge --out dim_plans --view
  asof dimension customers --mini tier --mini 'decade=age - age % 10' --out dim_profiles`,
		Args: takes(1, 1),
	}
	flags := command.Flags()
	flags.StringArrayVar(&dimension.Columns, "columns", nil, "take only these `COLUMNS` beside the key, each a name or NAME=EXPRESSION (default all)")
	flags.BoolVar(&dimension.Merge, "merge", false, "make one row of neighbours that are equal in those columns")
	flags.StringVar(&dimension.CreatedAt, "created-at", "", "`COLUMN` to which a first version reaches back (default the snapshot's created_at)")
	flags.StringArrayVar(&mini, "mini", nil, "make a mini-dimension: one row for each combination of these `COLUMNS`")
	flags.StringVar(&dimension.SurrogateKey, "surrogate-key", "", "`NAME` of that column (default surrogate_key, or mini_key)")
	out.register(flags)
	flags.BoolVar(&out.view, "view", false, "make --out a view, which follows the history")
	asker := a.newAsker(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if mini != nil && (dimension.Columns != nil || dimension.Merge || dimension.CreatedAt != "") {
			return wrongCallf("a mini-dimension has no versions, so --mini goes with none of --columns, --merge and --created-at")
		}
		if err := out.validate(); err != nil {
			return err
		}
		ctx := command.Context()
		return asker.withHistories(ctx, out.access(), args, func(_ engine.Session, histories []*query.History) error {
			if n := asker.node(args[0]); n != nil && dimension.CreatedAt == "" {
				dimension.CreatedAt = n.Config.Get("meta", "asof", "created_at").Text()
			}
			return asker.deliver(out, func(to query.Destination) (int64, error) {
				if mini != nil {
					return histories[0].MiniDimension(ctx, mini, dimension.SurrogateKey, to)
				}
				return histories[0].Dimension(ctx, dimension, to)
			})
		})
	}
	return command
}
