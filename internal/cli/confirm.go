package cli

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/history"
	"asof/internal/report"
)

// consent is how a command that shows its effect first comes to go ahead.
type consent struct{ yes, dryRun bool }

func (c *consent) register(command *cobra.Command) {
	command.Flags().BoolVarP(&c.yes, "yes", "y", false, "go ahead without asking")
	command.Flags().BoolVar(&c.dryRun, "dry-run", false, "show the effect, and write nothing")
}

// looksFirst reports that the effect has to be worked out without writing.
func (c consent) looksFirst() bool { return c.dryRun || !c.yes }

// confirm fails unless the answer is yes. The database is closed meanwhile, so that waiting holds up no one.
func (a *app) confirm(question string) error {
	_, _ = fmt.Fprint(a.stderr, question+" [y/N] ")
	answer, err := bufio.NewReader(a.stdin).ReadString('\n')
	switch strings.ToLower(strings.TrimSpace(answer)) {
	case "y", "yes":
		return nil
	case "":
		if err != nil {
			a.say("")
			return errors.New("there was no answer, so nothing was written; add --yes to go ahead")
		}
	}
	return errors.New("nothing was written")
}

func (a *app) printEffect(e history.Effect) {
	grouped := func(n int64) string { return report.Grouped(fmt.Sprint(n)) }
	a.print("  versions: %s → %s; open: %s → %s", grouped(e.VersionsBefore), grouped(e.VersionsAfter), grouped(e.OpenBefore), grouped(e.OpenAfter))
	for _, note := range e.Notes {
		a.print("  %s", report.Printable(note))
	}
}

// effect has no run number if nothing was written.
func (r *row) effect(e history.Effect, isWritten bool) {
	r.number("run", e.Run)
	r.nullIf(!isWritten)
	r.number("versions_before", e.VersionsBefore)
	r.number("versions_after", e.VersionsAfter)
	r.number("open_before", e.OpenBefore)
	r.number("open_after", e.OpenAfter)
	r.nested("notes", append([]string{}, e.Notes...))
}

func (a *app) printRow(r *row) error {
	rows := report.NewRows(a.format, a.stdout)
	return errors.Join(r.print(rows), rows.Close())
}

// inTurn shows what work would do and asks, unless the flags say otherwise, and then has it done.
// People see the effect once. A program gets it at the end, and what comes before goes to standard error.
func (a *app) inTurn(c consent, question string, work func(dryRun bool) error, show func(), asRow func(isWritten bool) *row) error {
	if err := work(c.looksFirst()); err != nil {
		return err
	}
	asks := c.looksFirst() && !c.dryRun
	if stdout := a.stdout; a.format == report.Table {
		show()
	} else if asks {
		a.stdout = a.stderr
		show()
		a.stdout = stdout
	}
	if asks {
		if err := a.confirm(question); err != nil {
			return err
		}
		if err := work(false); err != nil {
			return err
		}
	}
	if c.dryRun {
		a.say("a dry run, so nothing was written")
	}
	if a.format == report.Table {
		return nil
	}
	return a.printRow(asRow(!c.dryRun))
}
