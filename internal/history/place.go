package history

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"asof/internal/engine"
)

// Clocks of two machines may be this far apart without a run counting as out of order.
const clockSkew = time.Minute

// placeInTime reads the run time, once, and finds its place among the recorded runs.
func (r *recorder) placeInTime(ctx context.Context) (err error) {
	if r.now, err = r.session.Now(ctx); err != nil {
		return err
	}
	zone, err := r.useZone(ctx)
	if err != nil {
		return err
	}
	at, last := r.At.Resolve(zone, r.now), r.table.Last
	if last != nil && r.At.IsNow() && !at.After(last.At) {
		if last.At.Sub(at) >= clockSkew {
			return refuse("the clock, at %s, is earlier than the latest run, at %s; check both, or give this run its time (--at)",
				FormatTime(at), FormatTime(last.At.In(zone)))
		}
		at = last.At.Add(time.Microsecond).In(zone)
	}
	if r.result.At = at; last == nil {
		return nil
	}
	if at.After(last.At) {
		r.previous = last.At.In(zone)
		return nil
	}
	times, err := r.table.runTimes(ctx, zone)
	for _, run := range times {
		switch {
		case run.Before(at):
			r.previous = run
		case run.Equal(at):
			r.repeats = true
		case run.After(r.through()) && r.next.IsZero():
			r.next = run
		}
	}
	if err != nil || !r.isLate() {
		return err
	}
	if times, err = r.table.wholeRunTimes(ctx, "", r.next, zone); len(times) > 0 {
		r.nextWhole = times[0]
	}
	return err
}

func (r *recorder) useZone(ctx context.Context) (*time.Location, error) {
	zone, restore, err := r.table.UseZone(ctx, r.Zone)
	if err == nil {
		r.restoreZone = restore
	}
	return zone, err
}

// isLate reports that a later run is recorded.
func (r *recorder) isLate() bool { return !r.next.IsZero() }

// through is the time of the last extract that this run records.
func (r *recorder) through() time.Time {
	if len(r.following) > 0 {
		return r.following[len(r.following)-1].at
	}
	return r.result.At
}

// placeAmongOthers finds the runs that dbt made. Without updated_at, every time in the table is that of a run.
func (r *recorder) placeAmongOthers(ctx context.Context) error {
	last, p := r.table.Last, r.plan
	if r.At.IsNow() || r.replay != nil || r.isLate() && r.table.Has(EventLog) || r.Settings.UpdatedAt != "" || last != nil && last.Settings.UpdatedAt != "" {
		return nil
	}
	if !r.isLate() && r.before.latest.Before(r.result.At) {
		return nil
	}
	var next, previous sql.NullString
	var isRunTime bool
	if err := engine.Scan(ctx, r.session, render("first time after", p), &next, &isRunTime, &previous); err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	zone := r.result.At.Location()
	r.repeats = r.repeats || isRunTime
	if at := readTime(previous, zone); at.After(r.previous) {
		r.previous = at
	}
	if at := readTime(next, zone); next.Valid && (!r.isLate() || at.Before(r.next)) {
		if r.next, r.nextWhole = at, at; !at.After(r.through()) {
			return refuse("the table shows a run at %s, among the archive's extracts; record those before it and those after it apart", FormatTime(at))
		}
		r.result.Notes = append(r.result.Notes, "the ledger has no run at "+FormatTime(at)+
			", so the times of such runs are taken from the changes that the table shows")
		r.compareAtRunTime()
		return r.takeCensus(ctx)
	}
	return nil
}

// compareAtRunTime has a late extract compared with the table as it was, and not as it is.
func (r *recorder) compareAtRunTime() {
	p := r.plan
	p.IsCurrent = p.Validity.At(r.result.At)
	p.Overwritten, p.Filled = nil, nil // what later runs overwrote cannot be compared
}

// readTime takes a time as an engine prints it. What is NULL or infinite is the zero time.
func readTime(text sql.NullString, zone *time.Location) time.Time {
	if words := strings.Fields(text.String); len(words) == 3 {
		if named, unknown := time.LoadLocation(words[2]); unknown == nil {
			return readTime(sql.NullString{String: words[0] + " " + words[1]}, named).In(zone)
		}
	}
	moment, err := ParseMoment(text.String)
	if err != nil {
		return time.Time{}
	}
	return moment.Resolve(zone, time.Time{})
}

// notePeriod tells which facts a late or corrected extract has put out of date.
func (r *recorder) notePeriod(earliest sql.NullString) {
	if !r.isLate() && !r.replaces() {
		return
	}
	if r.rebuild.removed.versions+r.rebuild.added.versions == 0 {
		r.result.Notes = append(r.result.Notes, "the history already showed this extract")
		return
	}
	from := r.result.At
	if at := readTime(earliest, from.Location()); earliest.Valid && at.Before(from) {
		from = at
	}
	if r.replaces() && r.plan.IsDated {
		from = r.previous // what is taken back may have been dated at any time since then
	}
	since, until := "from its start", "on"
	if !from.IsZero() {
		since = "from " + FormatTime(from)
	}
	// With deletes ignored, a key that later runs lacked may keep the late row.
	if !r.nextWhole.IsZero() && r.Settings.Deletes != IgnoreDeletes {
		until = "until " + FormatTime(r.nextWhole)
	}
	note := fmt.Sprintf("the history changed %s %s; rebuild the facts of that period, and any later ones that hold a version's id or start", since, until)
	s := r.Settings
	var assumed []string
	if s.Strategy == Check && s.UpdatedAt != "" {
		assumed = append(assumed, "each later run saw what the table shows for its time")
	}
	if s.Strategy == Timestamp {
		assumed = append(assumed, "every change moved "+s.UpdatedAt+" to a time between the extracts around it")
	}
	if s.Deletes == IgnoreDeletes && s.Strategy == Check {
		assumed = append(assumed, "the next run saw every key that was open then, though deletes are not recorded")
	}
	if !r.nextWhole.Equal(r.next) {
		assumed = append(assumed, "each later partial extract held only the keys that it changed")
	}
	if r.isLate() && assumed != nil {
		note += ". It is assumed that " + strings.Join(assumed, ", and that ")
	}
	r.result.Notes = append(r.result.Notes, note)
}
