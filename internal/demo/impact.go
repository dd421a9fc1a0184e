package demo

import (
	"context"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
)

// Measured is what 'asof impact' finds in the demo, which takes no truth.
type Measured struct {
	Impact  query.Impact
	Figures query.Figures
	Tally   query.Tally
}

// Measure sets revenue by the plan at the time beside revenue by today's plan, in the project that Replay built.
func Measure(ctx context.Context) (m Measured, err error) {
	err = withSession(ctx, func(session engine.Session) error {
		table, err := history.Open(ctx, session, engine.Relation{Schema: "main_snapshots", Name: "accounts_history"})
		if err != nil {
			return err
		}
		accounts, err := query.Open(ctx, session, table, table.Last.Settings)
		if err != nil {
			return err
		}
		m.Impact = query.Impact{
			Facts:  query.Facts{Name: "invoices", Query: "select account_id, invoiced_at, amount as revenue from stg_invoices"},
			Lookup: query.Lookup{History: accounts, Time: "invoiced_at"}, By: []string{"plan"}, Sum: "revenue",
		}
		m.Figures, m.Tally, err = m.Impact.Gather(ctx)
		return err
	})
	return m, err
}
