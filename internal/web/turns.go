package web

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A run that finds its file open tries again every 100 ms, and gives up after 10 s. So the
// site holds a file for at most LongestVisit and busySpell together, and then rests.
const (
	LongestVisit = 7 * time.Second
	busySpell    = time.Second
	rest         = 250 * time.Millisecond
	// serverVisits is how many connections a server is asked for at once.
	serverVisits = 4
)

// turns lets visitors at the database.
type turns struct {
	places chan struct{}
	isFile bool
	// busySince and lastLeft belong to whoever has a file's one place.
	busySince, lastLeft time.Time
}

// newTurns gives a file one place: a process that closes it once loses every lock that it has on it.
func newTurns(isFile bool) *turns {
	if isFile {
		return &turns{places: make(chan struct{}, 1), isFile: true}
	}
	return &turns{places: make(chan struct{}, serverVisits)}
}

func (t *turns) take(ctx context.Context, work func(context.Context) error) error {
	select {
	case t.places <- struct{}{}:
		defer func() { <-t.places }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if !t.isFile {
		return work(ctx)
	}
	if t.lastLeft.Sub(t.busySince) > busySpell {
		time.Sleep(time.Until(t.lastLeft.Add(rest)))
	}
	if time.Since(t.lastLeft) >= rest {
		t.busySince = time.Now()
	}
	defer func() { t.lastLeft = time.Now() }()
	limited, cancel := context.WithTimeout(ctx, LongestVisit)
	defer cancel()
	err := work(limited)
	if err != nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("there was no answer within %s, and a longer wait could hold up a scheduled run. "+
			"If a run is writing now, try again soon; otherwise ask for less, or use the command line, which has no limit", LongestVisit)
	}
	return err
}
