package history

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

// Clocks of two machines may be this far apart without a run counting as out of order.
const clockSkew = time.Minute

// census counts the stored table before the run.
type census struct {
	versions, current, live int64
	hasDoubledKeys          bool
}

// tally counts the staged changes, beyond what Counts has.
type tally struct {
	closed, withTimeOfDay   int64
	suspects, currentJoined int64
}

// isSound reports that no key is bad, given how many current versions went into the join.
func (t tally) isSound(current int64) bool { return t.suspects == 0 && t.currentJoined == current }

// placeInTime reads the run time, once, and finds its place among the recorded runs.
func (r *recorder) placeInTime(ctx context.Context) (err error) {
	if r.now, err = r.session.Now(ctx); err != nil {
		return err
	}
	zone, restore, err := r.table.UseZone(ctx, r.Zone)
	if err != nil {
		return err
	}
	r.restoreZone = restore
	at, last := r.At.Resolve(zone, r.now), r.table.Last
	if last != nil && r.At.IsNow() && !at.After(last.At) && last.At.Sub(at) < clockSkew {
		at = last.At.Add(time.Microsecond).In(zone)
	}
	r.result.At = at
	if last == nil || at.After(last.At) {
		return nil
	}
	if r.repeats, err = r.table.RunAt(ctx, at); err != nil {
		return err
	}
	if r.repeats == nil || !r.repeats.At.Equal(at) {
		return olderThan(at, "the latest run, at "+FormatTime(last.At.In(zone)))
	}
	return nil
}

func (r *recorder) repeatsEarlierRun() bool {
	return r.repeats != nil && !r.repeats.At.Equal(r.table.Last.At)
}

func olderThan(at time.Time, what string) error {
	return refuse("its time, %s, is earlier than %s, and extracts must come in time order; "+
		"check the time (--at), or record all extracts into a new table", FormatTime(at), what)
}

// inspectTable refuses a stored table that cannot be continued as the settings have it.
func (r *recorder) inspectTable(ctx context.Context) error {
	if err := r.checkOpenEnd(ctx); err != nil || !r.plan.Exists {
		return err
	}
	c := &r.before
	var lastStart, lastEnd sql.NullString
	if err := engine.Scan(ctx, r.session, render("census", r.plan), &c.versions, &c.current, &c.live, &lastStart, &lastEnd); err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	r.plan.LastStart, r.plan.LastEnd = r.plan.timeOrNull(cmp.Or(lastStart, lastEnd)), r.plan.timeOrNull(cmp.Or(lastEnd, lastStart))
	if r.isAsLeft() {
		return nil
	}
	var strayEnd, laterTime sql.NullString
	if err := engine.Scan(ctx, r.session, render("latest times", r.plan), &strayEnd, &laterTime); err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	if strayEnd.Valid {
		return refuse("some versions end at %s, which marks them as open, but dbt_valid_to_current is not that value; "+
			"set it to that value again, or update those rows first", strayEnd.String)
	}
	// Without updated_at, every time in the table is the time of a run.
	last := r.table.Last
	onlyRunTimes := r.Settings.UpdatedAt == "" && (last == nil || last.Settings.UpdatedAt == "")
	if laterTime.Valid && onlyRunTimes && r.repeats == nil && !r.At.IsNow() {
		return olderThan(r.result.At, "a change that the table has at "+laterTime.String)
	}
	var doubled int64
	err := engine.Scan(ctx, r.session, render("count doubled keys", r.plan), &doubled)
	c.hasDoubledKeys = doubled > 0
	return err
}

// isAsLeft reports that the last run left the table sound under the same key and
// open end, and that nothing has written to it since. Then only the keys that
// change are checked again.
func (r *recorder) isAsLeft() bool {
	last := r.table.Last
	return r.isUntouched() && last.Skipped == 0 && slices.Equal(last.Settings.Key, r.Settings.Key) && last.Settings.OpenEnd == r.Settings.OpenEnd
}

// isUntouched reports that the table has the counts that the last run left.
func (r *recorder) isUntouched() bool {
	last := r.table.Last
	return last != nil && last.Versions == r.before.versions && last.OpenVersions == r.before.current
}

func (r *recorder) checkOpenEnd(ctx context.Context) error {
	if r.plan.OpenEnd == "" {
		return nil
	}
	var isAhead bool
	query := "select coalesce(" + r.plan.OpenEnd + " > " + r.plan.RunTime + ", true), " + r.plan.AsText(r.plan.OpenEnd)
	if err := engine.Scan(ctx, r.session, query, &isAhead, &r.openEnd); err != nil {
		return fmt.Errorf("dbt_valid_to_current, %s, is not a time: %w", r.Settings.OpenEnd, err)
	}
	if !isAhead {
		return refuse("dbt_valid_to_current, %s, is not later than the run; use a fixed time such as 9999-12-31", r.Settings.OpenEnd)
	}
	return nil
}

// refuseOtherContent lets a recorded time be run again only with the same rows.
func (r *recorder) refuseOtherContent(ctx context.Context) error {
	if r.repeats == nil {
		return nil
	}
	c := r.result.Counts
	if c.acted() == 0 {
		r.result.Repeated = true
		return nil
	}
	examples, err := r.exampleKeys(ctx, "")
	if err != nil {
		return err
	}
	return refuse("an extract with other content is already recorded at %s (%d new, %d changed, %d deleted, such as %s); "+
		"give this one a later time (--at)", FormatTime(r.result.At), c.New, c.Changed+c.Overwritten, c.Deleted, examples)
}

func (r *recorder) refuseMassDelete(ctx context.Context) error {
	c := r.result.Counts
	if c.Deleted == 0 || r.AllowMassDelete {
		return nil
	}
	limit, err := parseDeleteLimit(r.Settings.MaxDeletes)
	if err != nil {
		return err
	}
	cause := "the source is empty"
	if c.New+c.Changed+c.Overwritten+c.Unchanged > 0 {
		if !limit.exceededBy(c.Deleted, r.before.live) {
			return nil
		}
		cause = "max_deletes is " + r.Settings.MaxDeletes
	}
	examples, err := r.exampleKeys(ctx, "deleted")
	if err != nil {
		return err
	}
	return refuse("this run would delete %d of %d live keys (such as %s), and %s; "+
		"if they are really gone, run again with --allow-mass-delete", c.Deleted, r.before.live, examples, cause)
}

func (r *recorder) exampleKeys(ctx context.Context, outcome string) (string, error) {
	keys, err := engine.Strings(ctx, r.session, render("changed key examples", map[string]any{"Plan": r.plan, "Outcome": outcome}))
	return listExamples(keys), err
}

func listExamples(keys []string) string {
	for i, key := range keys {
		if letters := []rune(key); len(letters) > 60 {
			keys[i] = string(letters[:60]) + "…"
		}
	}
	return strings.Join(keys, ", ")
}
