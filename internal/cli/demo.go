package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/build"
	"asof/internal/demo"
	"asof/internal/project"
	"asof/internal/report"
	"asof/internal/web"
)

const (
	demoFolder = "asof-demo"
	demoPage   = "report.html"
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo [FOLDER]",
		Short: "Build a worked example, and score it against the truth",
		Long: `Make up a year of a SaaS business, write it with an ordinary dbt project into FOLDER (default ` + demoFolder + `),
take twelve snapshots, build and test the models, and score them against what really happened.
The report is also written as a page, FOLDER/` + demoPage + `.
FOLDER must be new or empty. Nothing outside it is touched.`,
		Example: "  asof demo\n  asof demo another-year --seed 7 --format json",
		Args:    takes(0, 1),
	}
	seed := command.Flags().Uint64("seed", demo.DefaultSeed, "`NUMBER` that decides what happens in the year")
	a.formatFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if a.database.path != "" {
			return wrongCallf("the demo makes a database of its own, so it takes no --db")
		}
		dir := demoFolder
		if len(args) > 0 {
			dir = args[0]
		} else if a.projectFlags.Dir != os.Getenv("DBT_PROJECT_DIR") { // which names the user's own project
			dir = a.projectFlags.Dir
		}
		return a.runDemo(command.Context(), cmp.Or(dir, demoFolder), *seed)
	}
	return command
}

func (a *app) runDemo(ctx context.Context, dir string, seed uint64) error {
	started, done := time.Now(), 0
	begin := func(step string) {
		a.progress.Step(step, done, demo.Steps()+2)
		done++
	}

	begin("make up a year")
	if err := demo.Write(dir, seed); errors.Is(err, demo.ErrTaken) {
		return wrongCallf("cannot write to %s: %w; name a new one, as in 'asof demo %s-2'", dir, err, demoFolder)
	} else if err != nil {
		return fmt.Errorf("cannot write to %s: %w", dir, err)
	}
	if err := os.Chdir(dir); err != nil {
		return err
	}
	results, err := demo.Replay(ctx, begin, func(message string) { a.say("%s", message) })
	if err != nil {
		return err
	}
	begin("score")
	scores, err := demo.Score(ctx)
	if err != nil {
		return err
	}
	measured, err := demo.Measure(ctx)
	if err != nil {
		return err
	}
	if err := writePage(demoPage, func(page io.Writer) error { return web.WriteDemo(page, scores, measured) }); err != nil {
		return err
	}
	if err := scores.Print(report.NewSections(a.format, a.stdout)); err != nil {
		return err
	}
	return a.conclude(demoSummary(dir, results, time.Since(started)), false)
}

func demoSummary(dir string, results []build.Result, took time.Duration) string {
	var models int
	for _, result := range results {
		if result.Node.Kind == project.Model {
			models++
		}
	}
	return fmt.Sprintf("\nBuilt %d models and passed %d tests in the dbt project %s (%s).\nIn that folder, open %s, or try 'asof serve', 'asof log accounts_history 18' and 'asof mutate'.",
		models, len(results)-models, dir, report.Elapsed(took), demoPage)
}
