// Package notice tells people that a run went wrong: by webhook, in Slack or by e-mail.
// An address may be a secret, so no error quotes one.
package notice

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"asof/internal/report"
)

// Notice is what a webhook receives as JSON.
type Notice struct {
	// Title is one line, such as "asof snapshot failed in shop".
	Title    string    `json:"title"`
	Command  string    `json:"command"`
	Project  string    `json:"project,omitempty"`
	Host     string    `json:"host"`
	At       time.Time `json:"at"`
	Problems []Problem `json:"problems"`
}

// Problem is one thing that went wrong.
type Problem struct {
	// Table is empty if the whole command failed.
	Table string `json:"table,omitempty"`
	// Kind is a word for programs, such as failed, refused or overdue.
	Kind string `json:"kind"`
	// Message holds nothing from a table's rows. Detail may, and is sent only if that was asked for.
	Message string `json:"message"`
	Detail  string `json:"detail,omitempty"`
}

// More than this would be cut off or refused by those who receive it.
const mostLines, longestDetail = 20, 1000

// text words the notice for people, below its title.
func (n Notice) text() string {
	var lines []string
	for _, p := range n.Problems[:min(len(n.Problems), mostLines)] {
		lines = append(lines, report.Printable(strings.TrimPrefix(p.Table+": ", ": ")+p.Message))
		if p.Detail != "" {
			lines = append(lines, "  "+strings.ReplaceAll(report.PrintableLines(p.Detail), "\n", "\n  "))
		}
	}
	if more := len(n.Problems) - mostLines; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(append(lines, "", "On "+n.Host+", at "+n.At.Format(time.RFC3339)), "\n")
}

type sendFunc func(context.Context, Notice) error

// channel is one way to send, under the name of the variable that sets it up.
type channel struct {
	name string
	send sendFunc
}

// Sender has the channels that are set up.
type Sender struct {
	channels   []channel
	withDetail bool
}

// FromEnvironment reads the ASOF_NOTIFY variables. Beside an error, the sender has the channels that are sound.
func FromEnvironment(getenv func(string) string) (s Sender, err error) {
	for _, kind := range []struct {
		name string
		open func(setting string) (sendFunc, error)
	}{
		{"ASOF_NOTIFY_WEBHOOK", webhook},
		{"ASOF_NOTIFY_SLACK", slack},
		{"ASOF_NOTIFY_EMAIL", func(to string) (sendFunc, error) {
			return email(to, getenv("ASOF_NOTIFY_FROM"), getenv("ASOF_NOTIFY_SMTP"))
		}},
	} {
		setting := strings.TrimSpace(getenv(kind.name))
		if setting == "" {
			continue
		}
		if send, fault := kind.open(setting); fault != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", kind.name, fault))
		} else {
			s.channels = append(s.channels, channel{kind.name, send})
		}
	}
	if setting := getenv("ASOF_NOTIFY_DETAIL"); setting != "" {
		var fault error
		if s.withDetail, fault = strconv.ParseBool(setting); fault != nil {
			err = errors.Join(err, errors.New("ASOF_NOTIFY_DETAIL is neither true nor false"))
		}
	}
	return s, err
}

// HasChannels reports whether a notice would go anywhere.
func (s Sender) HasChannels() bool { return s.channels != nil }

// Send tries all channels side by side, until the context ends.
func (s Sender) Send(ctx context.Context, n Notice) error {
	problems := make([]Problem, len(n.Problems))
	for i, p := range n.Problems {
		if p.Detail = report.Clipped(p.Detail, longestDetail); !s.withDetail {
			p.Detail = ""
		}
		problems[i] = p
	}
	n.Problems, n.Title = problems, report.Printable(n.Title)
	failures := make([]error, len(s.channels))
	var sending sync.WaitGroup
	for i, c := range s.channels {
		sending.Go(func() {
			if err := c.send(ctx, n); err != nil {
				failures[i] = fmt.Errorf("%s: %w", c.name, err)
			}
		})
	}
	sending.Wait()
	return errors.Join(failures...)
}
