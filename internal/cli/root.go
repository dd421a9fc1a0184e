// Package cli is the command line: one file for each command, flags in and a report out.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"asof/internal/build"
	"asof/internal/follow"
	"asof/internal/project"
	"asof/internal/project/profile"
	"asof/internal/query"
	"asof/internal/report"
	"asof/internal/source"
	"asof/internal/track"
)

// The exit statuses, which are dbt's.
const (
	statusDone      = 0
	statusFailed    = 1
	statusWrongCall = 2
)

// app is what all commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	database       databaseFlags
	projectFlags   projectFlags
	format         report.Format
	// project is set once it is open.
	project *project.Project
	// redact hides secrets from all that is printed but rows.
	redact   func(string) string
	alarm    alarm
	progress *report.Progress
}

// Main runs the command that the process was called with, and returns its exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := newApp(interruptible(ctx, os.Stdin), os.Stdout, os.Stderr)

	started, endProgress := false, func() {}
	root := a.root()
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		started = true
		a.armAlarm(command)
		err := a.prepare(command)
		if !a.projectFlags.quiet && !waitsForPeople(command, args) {
			endProgress = a.progress.Start(command.CommandPath())
		}
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	endProgress()
	switch {
	case err == nil:
		return statusDone
	case ctx.Err() != nil:
		a.say("asof: interrupted")
		return statusFailed
	case !started:
		a.say("asof: %v\nSee '%s --help'.", err, command.CommandPath())
		return statusWrongCall
	}
	a.say("asof: %v", err)
	a.soundAlarm(ctx, err)
	if isWrongCall(err) {
		return statusWrongCall
	}
	return statusFailed
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	progress := report.NewProgress(stderr)
	return &app{stdin: stdin, stdout: progress.Around(stdout), stderr: progress.Around(stderr), progress: progress, format: report.Table, redact: profile.Redactor(nil)}
}

// waitsForPeople reports that a silence is no sign of work: the command runs until it is stopped, or someone may be typing, as git's password.
func waitsForPeople(command *cobra.Command, args []string) bool {
	return slices.Contains(words("serve follow deps "+cobra.ShellCompRequestCmd), command.Name()) ||
		slices.Contains(args, source.StandardInput) && report.IsTerminal(os.Stdin)
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "asof",
		Short: "Keep the history of changing tables, and join facts to the version of their time",
		Example: `  asof demo
  asof track accounts-*.csv --key account_id
  asof log accounts 1002
  asof at 2026-02-15 accounts`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          explainUnknownCommand,
		RunE:          func(root *cobra.Command, _ []string) error { return root.Help() },
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if command == root { // the flag may be right for the command that was meant
			return cmp.Or(explainUnknownCommand(root, root.Flags().Args()), err)
		}
		return err
	})
	root.SetUsageFunc(func(command *cobra.Command) error { return writeUsage(command.OutOrStdout(), command) })
	root.Flags().SortFlags = false
	a.database.register(root.PersistentFlags())
	a.projectFlags.register(root.PersistentFlags())
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			command.Flags().SortFlags = false
			a.teachCompletion(command)
			root.AddCommand(command)
		}
	}
	group("Record", a.trackCommand(), a.snapshotCommand(), a.applyCommand(), a.followCommand())
	group("Ask", a.atCommand(), a.logCommand(), a.diffCommand(), a.joinCommand(), a.impactCommand(), a.dimensionCommand(), a.sqlCommand(), a.serveCommand())
	group("Build", a.buildCommand(), a.runCommand(), a.seedCommand(), a.testCommand(), a.compileCommand(), a.lsCommand(), a.depsCommand(), a.debugCommand(), a.sourceCommand(), a.initCommand(), a.demoCommand())
	group("Protect", a.statusCommand(), a.verifyCommand(), a.repairCommand(), a.undoCommand(), a.eraseCommand(), a.lintCommand(), a.mutateCommand(), a.traceCommand())
	return root
}

// version is the module's, which Go takes from the tag or the commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// wrongCall is a fault in the call, or a project or connection that does not load.
type wrongCall struct{ error }

func (w wrongCall) Unwrap() error { return w.error }

func wrongCallf(format string, args ...any) error { return wrongCall{fmt.Errorf(format, args...)} }

func isWrongCall(err error) bool {
	kinds := []any{new(wrongCall), new(query.WrongCall), new(track.WrongCall), new(follow.WrongCall), new(build.NoConnection)}
	return slices.ContainsFunc(kinds, func(kind any) bool { return errors.As(err, kind) })
}

// say prints a message to standard error.
func (a *app) say(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, report.PrintableLines(withoutPasswords(a.redact(fmt.Sprintf(format, args...)))))
}

// withoutPasswords is for a message that quotes a URL, as when one was given where it does not belong.
func withoutPasswords(message string) string {
	if !strings.Contains(message, "://") {
		return message
	}
	return regexp.MustCompile(`(://[^/:@\s]*:)\S+(@)|(?i)(password=)[^&\s]+`).ReplaceAllString(message, "$1$3*****$2")
}

// print prints a line of a result to standard output.
func (a *app) print(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stdout, report.PrintableLines(a.redact(fmt.Sprintf(format, args...))))
}

func (a *app) formatFlag(command *cobra.Command) {
	command.Flags().Var(&a.format, "format", "`FORMAT` of the rows: table, csv or json")
}
