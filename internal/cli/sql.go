package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/report"
)

func (a *app) sqlCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "sql QUERY",
		Short:   "Run any SQL; - reads it from standard input",
		Example: `  asof sql "select plan, count(*) from accounts where dbt_valid_to is null group by plan"`,
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			text := args[0]
			if text == "-" {
				piped, err := io.ReadAll(a.stdin)
				if err != nil {
					return err
				}
				text = strings.TrimPrefix(string(piped), "\uFEFF")
			}
			return a.runSQL(command.Context(), text)
		},
	}
	a.formatFlag(command)
	return command
}

func (a *app) runSQL(ctx context.Context, text string) error {
	how := readWrite
	if onlyReads, err := duckdb.OnlyReads(ctx, text); err != nil {
		return fmt.Errorf("the query failed: %w", err)
	} else if onlyReads {
		how = readAny
	}
	return a.withSession(ctx, how, func(session engine.Session) error {
		out := report.NewRows(a.format, a.stdout)
		err := engine.Run(ctx, session, text, out)
		if err == nil {
			return out.Close()
		}
		if detail := engine.Detail(err); detail != "" {
			err = fmt.Errorf("%w\n%s", err, detail)
		}
		return fmt.Errorf("the query failed: %w", err)
	})
}
