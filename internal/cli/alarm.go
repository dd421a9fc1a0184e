package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"asof/internal/build"
	"asof/internal/history"
	"asof/internal/notice"
)

const noticeTimeout = 10 * time.Second

// alarm gathers what goes wrong in a command, for one notice at its end.
type alarm struct {
	sender notice.Sender
	// command is empty for one that raises no alarm.
	command  string
	problems []notice.Problem
}

// armAlarm tells of a wrong setting at once, and not only on the day when a notice is needed.
func (a *app) armAlarm(command *cobra.Command) {
	scheduled := words("track snapshot apply follow build run seed test freshness status verify")
	if isDry, _ := command.Flags().GetBool("dry-run"); isDry || !slices.Contains(scheduled, command.Name()) {
		return
	}
	var err error
	if a.alarm.sender, err = notice.FromEnvironment(os.Getenv); err != nil {
		a.say("warning: %v", err)
	}
	a.alarm.command = strings.TrimPrefix(command.CommandPath(), "asof ")
}

// raise notes a problem. The message must hold nothing from a table's rows; the detail may.
func (a *app) raise(table, kind, message, detail string) {
	a.alarm.problems = append(a.alarm.problems, notice.Problem{Table: table, Kind: kind, Message: message, Detail: withoutPasswords(a.redact(detail))})
}

func (a *app) raiseRun(table string, isRefused bool, detail string) {
	if isRefused {
		a.raise(table, "refused", "the run was refused, and the history is as it was", detail)
	} else {
		a.raise(table, "failed", "the run failed", detail)
	}
}

func (a *app) raiseVerdict(result build.Result) {
	if result.Freshness != nil {
		a.raise(result.Node.Label(), "stale", result.Message, "")
	} else {
		a.raise(result.Node.Label(), "test_failed", "the test failed", result.Message)
	}
}

func isRefusal(err error) bool { return errors.As(err, new(*history.Refusal)) }

// soundAlarm comes after the database is closed. Its own failure changes no exit status.
func (a *app) soundAlarm(ctx context.Context, cause error) {
	if !a.alarm.sender.HasChannels() {
		return
	}
	if a.alarm.problems == nil {
		a.raiseRun("", isRefusal(cause), cause.Error())
	}
	if err := a.sendNotice(ctx, "failed"); err != nil {
		a.say("warning: the notice was not sent: %v", err)
	}
}

func (a *app) sendNotice(ctx context.Context, outcome string) error {
	n := notice.Notice{Command: a.alarm.command, Title: "asof " + a.alarm.command + " " + outcome, At: time.Now().UTC().Truncate(time.Second), Problems: a.alarm.problems}
	if n.Host, _ = os.Hostname(); a.project != nil {
		n.Project = a.project.Root.Name
		n.Title += " in " + n.Project
	}
	ctx, cancel := context.WithTimeout(ctx, noticeTimeout)
	defer cancel()
	return a.alarm.sender.Send(ctx, n)
}

func (a *app) testNotice(ctx context.Context) error {
	if !a.alarm.sender.HasChannels() {
		return wrongCallf("set ASOF_NOTIFY_WEBHOOK, ASOF_NOTIFY_SLACK or ASOF_NOTIFY_EMAIL first")
	}
	a.raise("", "test", "nothing is wrong", "")
	err := a.sendNotice(ctx, "tests this channel")
	if a.alarm = (alarm{}); err == nil {
		a.say("the notice was sent")
	}
	return err
}
