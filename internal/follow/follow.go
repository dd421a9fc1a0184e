// Package follow keeps a history from PostgreSQL's logical replication.
//
// It checks the table (table.go), makes a publication and a slot (slot.go), and records a copy
// as of the slot's start (copy.go). Then it reads the slot (stream.go), writes the changes to a
// file (events.go), and records that about once a second (record.go). Each run keeps its place
// in the stream in the ledger (position.go), and the server is never told of a later one. So
// after any failure the follower can begin again from what is stored.
package follow

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
	"asof/internal/source"
	"asof/internal/track"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

// DefaultEvery is how long a change may wait for others, to be recorded with them.
const DefaultEvery = time.Second

const (
	shortestPause = 250 * time.Millisecond
	longestPause  = 30 * time.Second
)

// Options say what to follow, and how.
type Options struct {
	URL string
	// Tables each get a history and a slot of their own.
	Tables []string
	// Slot names the slot and its publication, in place of a name that asof makes up.
	Slot    string
	History track.Options
	Every   time.Duration
	// Once ends the call when all that was committed before it is recorded.
	Once bool
	// Recopy asks for a new copy, after the changes that are waiting.
	Recopy bool

	Into Destination
	// Say gets the messages for the user, and Recorded each run. Several tables call them side by side.
	Say      func(format string, args ...any)
	Recorded func(Batch) error
}

// Destination is the database of the history, which is open only during a run.
type Destination struct {
	Engine string
	// Place tells it from the others that this machine writes to.
	Place       string
	Read, Write Opener
}

// Opener opens the database.
type Opener func(context.Context) (engine.Database, error)

// Batch is a recorded copy, or a recorded stretch of the stream.
type Batch struct {
	*history.Result
	Table engine.Relation
	Kind  history.Kind
	LSN   string
	// Behind is how long the oldest change waited, from its commit until it was recorded.
	Took, Behind time.Duration
}

// WrongCall is a fault in the flags, or a server or a table that is not there.
type WrongCall struct{ error }

// refuse is for a server or a table that cannot be followed as it is.
func refuse(format string, args ...any) error {
	return &history.Refusal{Reason: fmt.Sprintf(format, args...)}
}

// passing is a failure that may mend itself, whatever it wraps.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// errAgain ends a session whose successor will know what to do.
var errAgain = errors.New("begin again from what is stored")

// follower is what outlasts a connection.
type follower struct {
	Options
	// asked is the table as the user named it.
	asked string
	gate  *gate
	// isUnderWay is set by the first run. A failure before it is more likely a wrong call than bad luck.
	isUnderWay bool
	pause      time.Duration
	// gap says why the slot cannot be read on, if the stream has shown that.
	gap string
}

// Run follows until the context ends, which is no error unless Once is set.
func Run(ctx context.Context, options Options) error {
	options.Every = cmp.Or(options.Every, DefaultEvery)
	return options.forEachTable(ctx, (*follower).run)
}

// forEachTable works side by side. Unless Once is set, one failure ends all, so that it does not go unnoticed.
func (o Options) forEachTable(ctx context.Context, work func(*follower, context.Context) error) error {
	if err := o.validate(); err != nil {
		return WrongCall{err}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var all sync.WaitGroup
	shared, failures := newGate(), make([]error, len(o.Tables))
	for i, table := range o.Tables {
		all.Go(func() {
			if failures[i] = work(&follower{Options: o, asked: table, gate: shared}, ctx); failures[i] != nil && !o.Once {
				cancel()
			}
		})
	}
	all.Wait()
	return errors.Join(failures...)
}

func (f *follower) run(ctx context.Context) error {
	for {
		err := f.connected(ctx, (*session).follow)
		switch {
		case ctx.Err() != nil && f.Once:
			return err
		case ctx.Err() != nil:
			return nil //nolint:nilerr // to be stopped is the usual end
		case errors.Is(err, errAgain):
			continue
		case err == nil || f.Once || !f.isUnderWay || !mayPass(err):
			return err
		}
		f.pause = min(max(2*f.pause, shortestPause), longestPause)
		f.Say("%s: %v; trying again in %s", f.asked, err, report.Elapsed(f.pause))
		sleep(ctx, f.pause)
	}
}

func (o Options) validate() error {
	switch h := o.History; {
	case len(o.Tables) == 0 || slices.Contains(o.Tables, ""):
		return errors.New("name the table to follow with --table")
	case len(o.Tables) > 1 && (h.As != "" || o.Slot != "" || h.CurrentTable != nil):
		return errors.New("--as, --slot and --current-table are for one --table")
	case o.Every < 0:
		return errors.New("--every must be a length of time, such as 1s or 5m")
	}
	return errors.Join(validateSlot(o.Slot), o.History.ValidateFor(source.Server{Table: o.Tables[0]}))
}

// mayPass is false for what only the user can mend.
func mayPass(err error) bool {
	if errors.As(err, new(passing)) {
		return true
	}
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		// The classes of lost connections, conflicts, spent resources, locks and shutdowns.
		return len(failure.Code) > 2 && slices.Contains([]string{"08", "40", "53", "55", "57"}, failure.Code[:2])
	}
	return !errors.As(err, new(WrongCall)) && !errors.As(err, new(*history.Refusal)) && !errors.As(err, new(track.WrongCall))
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}
