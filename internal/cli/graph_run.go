package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asof/internal/build"
	"asof/internal/project"
	"asof/internal/report"
)

// graphRun is what the commands that run a project's nodes share.
type graphRun struct {
	*app
	selection *selectionFlags
	options   build.Options
	// kinds are those that the command works on.
	kinds []project.Kind
	rows  *report.Rows
	// printErr is the first failure to print a row.
	printErr error
	finished int
}

func (a *app) newGraphRun(command *cobra.Command, kinds ...project.Kind) *graphRun {
	g := &graphRun{app: a, selection: newSelectionFlags(command), kinds: kinds}
	flags, o := command.Flags(), &a.projectFlags.Options
	a.threadsFlag(command)
	flags.BoolVarP(&o.FullRefresh, "full-refresh", "f", false, "rebuild incremental models and seeds, but never a history (DBT_FULL_REFRESH)")
	flags.StringVar(&o.TargetPath, "target-path", "", "`FOLDER` for compiled SQL and run_results.json (DBT_TARGET_PATH; default target)")
	a.formatFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error { return g.run(command.Context(), command.Flags()) }
	return g
}

func (a *app) threadsFlag(command *cobra.Command) {
	command.Flags().IntVar(&a.projectFlags.Threads, "threads", 0, "`NUMBER` of nodes to run side by side (default the profile's)")
	command.PreRunE = func(*cobra.Command, []string) error {
		if a.projectFlags.Threads < 0 {
			return wrongCallf("--threads must be above 0")
		}
		return nil
	}
}

func (g *graphRun) run(ctx context.Context, flags *pflag.FlagSet) error {
	if err := g.checkUnfollowedFlags(flags); err != nil {
		return err
	}
	p, err := g.loadProject()
	if err != nil {
		return err
	}
	if err := readProjectFlags(flags, p); err != nil {
		return wrongCall{err}
	}
	p.Options.FailFast = g.projectFlags.FailFast
	g.options.Nodes, err = g.selection.nodes(p, g.projectFlags.indirectSelection, func(n *project.Node) bool {
		return slices.Contains(g.kinds, n.Kind) && (g.options.CompileOnly || !n.IsEphemeral()) && (!g.options.Freshness || hasFreshness(p, n))
	})
	if err != nil {
		return err
	}
	g.warnOfBrokenNodes(p)
	if err := g.checkWarnings(p); err != nil {
		return wrongCall{err}
	}
	g.options.Access, g.options.Finished, g.options.NoResults = g.access(false), g.printResult, !g.projectFlags.writeJSON
	g.options.WarnError = g.projectFlags.warnError
	g.rows = report.NewRows(g.format, g.stdout)
	g.progress.Step("nodes", 0, len(g.options.Nodes))
	results, err := build.Run(ctx, p, g.options)
	if errors.As(err, new(build.NoConnection)) {
		return err
	}
	return errors.Join(err, g.printErr, g.rows.Close(), g.summarize(results, time.Since(p.StartedAt)), g.checkWarnings(p), ctx.Err())
}

func (g *graphRun) checkWarnings(p *project.Project) error {
	if g.projectFlags.warnError && p.HasWarned() {
		return errors.New("there is a warning, and --warn-error is set")
	}
	return nil
}

const mostBrokenNodesShown = 3

func (g *graphRun) warnOfBrokenNodes(p *project.Project) {
	var broken []*project.Node
	for _, n := range p.Nodes {
		if n.Err != nil && n.Kind != project.Operation && n.Kind != project.Test && !slices.Contains(g.options.Nodes, n) {
			broken = append(broken, n)
		}
	}
	for i, n := range broken {
		if i == mostBrokenNodesShown {
			g.say("warning: %d more do not load; 'asof ls' names them all", len(broken)-i)
			break
		}
		g.warnOfBroken(n)
	}
}

func (a *app) warnOfBroken(n *project.Node) {
	a.project.Warn(fmt.Errorf("the %s %s does not load: %w", n.Kind, n.Label(), n.Err))
}

func (g *graphRun) printResult(result build.Result) {
	n := result.Node
	if n.Kind != project.Operation {
		g.finished++
	}
	g.progress.Step("nodes", g.finished, len(g.options.Nodes))
	heading := n.Materialized() + " " + n.Relation.Place().String()
	if !n.Kind.IsBuilt() || g.options.CompileOnly {
		heading = strings.ReplaceAll(string(n.Kind), "_", " ") + " " + n.Label()
	}
	if result.History != nil {
		for _, note := range result.History.Notes {
			g.say("%s: %s", heading, note)
		}
	}
	switch result.Status {
	case build.Failed:
		g.raiseRun(n.Label(), result.IsRefused, result.Message)
		g.say("%s FAILED: %s", heading, indented(result.Message))
	case build.TestFailed:
		g.raiseVerdict(result)
		g.say("%s FAILED: %s:%d: %s", heading, n.At.File, n.At.Line, indented(result.Message, result.Detail))
	case build.Warned:
		g.say("%s warns: %s:%d: %s", heading, n.At.File, n.At.Line, indented(result.Message, result.Detail))
	case build.Skipped:
		g.say("%s skipped: %s", heading, result.Message)
	}
	switch {
	case !g.rows.ForPeople():
		g.printErr = errors.Join(g.printErr, g.asRow(result).print(g.rows))
	case result.Status == build.Passed && !g.projectFlags.quiet:
		passed := "passed"
		if result.Freshness != nil {
			passed = result.Message
		}
		g.print("%s: %s (%s)", heading, passed, report.Elapsed(result.Finished.Sub(result.Started)))
	case result.Status != build.Success:
	case g.options.CompileOnly:
		if g.isOnlyChoice(n) {
			g.print("%s", strings.TrimSpace(strings.ReplaceAll(result.SQL, "\t", "    ")))
		}
	case g.options.DryRun:
		g.print("%s: %s%s%s", heading, result.Message, dryRunRemark, planText(result.History))
	case !g.projectFlags.quiet:
		g.print("%s: %s (%s)", heading, cmp.Or(result.Message, "done"), report.Elapsed(result.Finished.Sub(result.Started)))
	}
}

// indented joins texts so that all lines but the first stand under a heading.
func indented(texts ...string) string {
	return strings.ReplaceAll(strings.TrimRight(strings.Join(texts, "\n"), "\n"), "\n", "\n  ")
}

// isOnlyChoice reports that the node is the one that was asked for, apart from its tests.
func (g *graphRun) isOnlyChoice(n *project.Node) bool {
	isOther := func(other *project.Node) bool {
		return other != n && (other.Kind != project.Test || n.Kind == project.Test)
	}
	return g.selection.request.Select != nil && !slices.ContainsFunc(g.options.Nodes, isOther)
}

func (g *graphRun) asRow(result build.Result) *row {
	if g.options.Freshness {
		return freshnessRow(result)
	}
	r := new(row)
	r.text("node", result.Node.ID)
	r.text("relation", result.Relation)
	r.text("status", string(result.Status))
	r.text("message", result.Message)
	if slices.Contains(g.kinds, project.Snapshot) && !g.options.CompileOnly {
		r.counts(result.History)
	}
	if slices.Contains(g.kinds, project.UnitTest) {
		r.number("failures", result.Failures)
		r.nullIf(!result.Status.IsVerdict())
	}
	r.number("milliseconds", result.Finished.Sub(result.Started).Milliseconds())
	if g.options.DryRun {
		r.text("sql", g.redact(planText(result.History)))
	}
	return r
}

func (g *graphRun) summarize(results []build.Result, took time.Duration) error {
	if len(results) == 0 {
		g.say("nothing to do: no node is selected")
		return nil
	}
	count := map[build.Status]int{}
	for _, result := range results {
		count[result.Status]++
	}
	failed, warned := count[build.Failed]+count[build.TestFailed], ""
	if count[build.Warned] > 0 {
		warned = fmt.Sprintf("%d warned, ", count[build.Warned])
	}
	summary := fmt.Sprintf("%d done, %s%d failed, %d skipped (%s)", count[build.Success]+count[build.Passed], warned, failed, count[build.Skipped], report.Elapsed(took))
	return g.conclude(summary, failed > 0)
}

// conclude ends a command with its summary, which is the error if it has failed.
func (a *app) conclude(summary string, hasFailed bool) error {
	switch {
	case hasFailed:
		return errors.New(summary)
	case !a.projectFlags.quiet:
		a.say("%s", summary)
	}
	return nil
}
