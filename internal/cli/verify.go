package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/query"
	"asof/internal/report"
)

// verifier is one call of verify.
type verifier struct {
	*checker
	withSource bool
	against    sourceToCompare
	rows       *report.Rows
	// faults counts findings, and unchecked the tables that could not be read.
	faults, unchecked int
}

func (a *app) verifyCommand() *cobra.Command {
	v := new(verifier)
	command := &cobra.Command{
		Use:   "verify [TABLE] [--source [SOURCE]]",
		Short: "Check a Type 2 table for damage, whatever made it",
		Long: "Check a history for overlaps, gaps, several open versions and other damage. It only reads.\n" +
			"With no TABLE, check every history. The flags name the columns of a table that other SQL keeps.\n" +
			"SOURCE is a file, a table or a query; the default is the snapshot's own query, or the file that was tracked last.",
		Example: "  asof verify\n  asof verify accounts --source accounts-2026-05.csv\n" +
			"  asof verify dim_customer --key customer_id --valid-from start_date --valid-to end_date --is-current current_flag",
		Args: func(command *cobra.Command, args []string) error {
			if v.withSource {
				return takes(0, 2)(command, args)
			}
			return takes(0, 1)(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error { return v.run(command.Context(), args) },
	}
	command.Flags().VarPF(sourceFlag{v}, "source", "", "also compare the open versions with the source").NoOptDefVal = ownSource
	v.checker = a.newChecker(command)
	return command
}

func (v *verifier) run(ctx context.Context, args []string) (err error) {
	if len(args) == 2 {
		v.against.text = args[1]
	}
	if len(args) == 0 && (v.key != nil || v.layout != query.Layout{} || v.isCurrent+v.deletes+v.against.text != "") {
		return wrongCallf("these flags are about one table; name it")
	}
	if err := v.against.open(v.stdin); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, v.against.close()) }()
	v.rows = report.NewRows(v.format, v.stdout)
	err = v.withSession(ctx, readExisting, func(session engine.Session) error {
		if len(args) > 0 {
			return v.verify(ctx, session, args[0])
		}
		return v.verifyAll(ctx, session)
	})
	if err != nil {
		return err
	}
	summary := report.Counted(int64(v.faults), "finding")
	if v.unchecked > 0 {
		summary += fmt.Sprintf("; %s not checked", report.Counted(int64(v.unchecked), "table"))
	}
	if err := v.rows.Close(); err != nil || v.faults+v.unchecked == 0 {
		return err
	}
	return errors.New(summary)
}

// verifyAll goes on after a table that it cannot read.
func (v *verifier) verifyAll(ctx context.Context, session engine.Session) error {
	names, err := v.everyHistory(ctx, session)
	if err != nil {
		return err
	}
	return eachHistory(ctx, session, names, func(name string) {
		if table, _, err := v.presentSettings(ctx, session, name); err == nil && !table.Exists() && !table.Has(history.Ledger) {
			v.say("%s has not been taken yet", name)
		} else if err := v.verify(ctx, session, name); err != nil && ctx.Err() == nil {
			v.unchecked++
			v.raise(name, "unreadable", "it cannot be checked", err.Error())
			v.say("%s is not checked: %v", name, err)
		}
	})
}

func (v *verifier) verify(ctx context.Context, session engine.Session, name string) error {
	subject, err := v.subject(ctx, session, name)
	if err != nil {
		return err
	}
	verdict, err := subject.Verify(ctx)
	if err != nil {
		return err
	}
	if v.withSource {
		differences, err := v.compare(ctx, session, name, subject)
		if err != nil {
			return err
		}
		verdict.Findings = append(verdict.Findings, differences...)
	}
	v.faults += verdict.Faults()
	for _, f := range verdict.Findings {
		if !f.IsPending {
			v.raise(name, string(f.Damage), report.Many(f.Count, f.Unit)+" "+f.Problem, strings.Join(f.Examples, ", "))
		}
	}
	if v.rows.ForPeople() {
		v.printVerdict(name, verdict)
		return nil
	}
	for _, f := range verdict.Findings {
		err = errors.Join(err, findingRow(name, f).print(v.rows))
	}
	return err
}

func (v *verifier) printVerdict(name string, verdict history.Verdict) {
	state := "sound"
	if faults := verdict.Faults(); faults > 0 {
		state = report.Counted(int64(faults), "finding")
	}
	v.print("%s: %s, %s", report.Printable(name), report.Many(verdict.Versions, "version"), state)
	for _, f := range verdict.Findings {
		v.print("  %s [%s]\n    %s", findingLine(f), f.Damage, strings.ReplaceAll(f.Cause, "\n", "\n    "))
	}
}

func findingLine(f history.Finding) string {
	line := report.Many(f.Count, f.Unit) + " " + f.Problem
	if f.Examples != nil {
		line += ": " + report.Printable(strings.Join(f.Examples, ", "))
		if f.Count > int64(len(f.Examples)) {
			line += ", …"
		}
	}
	return line
}

func findingRow(table string, f history.Finding) *row {
	r := new(row)
	r.text("table", table)
	r.text("finding", string(f.Damage))
	if f.IsPending {
		r.text("severity", "pending")
	} else {
		r.text("severity", "error")
	}
	r.number("count", f.Count)
	r.text("unit", f.Unit)
	r.nested("examples", append([]string{}, f.Examples...))
	r.text("problem", f.Unit+"s "+f.Problem)
	r.text("likely_cause", f.Cause)
	return r
}
