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

// census counts the stored table before the run.
type census struct {
	// The current versions are those that the source is compared with: the open ones, unless it is late.
	versions, open, current, live int64
	latest                        time.Time
	hasDoubledKeys                bool
	// isAssumed is set if the counts are the ledger's, which has none of the live keys.
	isAssumed bool
}

// tally counts the staged changes, beyond what Counts has.
type tally struct {
	closed, withTimeOfDay   int64
	suspects, currentJoined int64
	mayBeTooEarly           int64
}

// isSound reports that no key is bad, given how many current versions went into the join.
func (t tally) isSound(current int64) bool { return t.suspects == 0 && t.currentJoined == current }

// inspectTable refuses a stored table that cannot be continued as the settings have it.
func (r *recorder) inspectTable(ctx context.Context) error {
	if err := r.checkOpenEnd(ctx); err != nil || !r.plan.Exists {
		return err
	}
	if err := steps(ctx, r.takeCensus, r.placeAmongOthers); err != nil || r.isAsLeft() {
		return err
	}
	var strayEnd sql.NullString
	if err := engine.Scan(ctx, r.session, render("stray end", r.plan), &strayEnd); err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	if strayEnd.Valid {
		return refuse("some versions end at %s, which marks them as open, but dbt_valid_to_current is not that value; "+
			"set it to that value again, or update those rows first", strayEnd.String)
	}
	var doubled int64
	err := engine.Scan(ctx, r.session, render("count doubled keys", r.plan), &doubled)
	r.before.hasDoubledKeys = doubled > 0
	return err
}

func (r *recorder) takeCensus(ctx context.Context) error {
	c, p := &r.before, r.plan
	var lastStart, lastEnd sql.NullString
	if err := engine.Scan(ctx, r.session, render("census", p), &c.versions, &c.open, &c.current, &c.live, &lastStart, &lastEnd); err != nil {
		return fmt.Errorf("cannot read the history: %w", err)
	}
	p.LastStart, p.LastEnd = p.storedTime(cmp.Or(lastStart, lastEnd)), p.storedTime(cmp.Or(lastEnd, lastStart))
	zone := r.result.At.Location()
	c.latest = slices.MaxFunc([]time.Time{readTime(lastStart, zone), readTime(lastEnd, zone)}, time.Time.Compare)
	return nil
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
	return last != nil && !last.detail.Unsettled && last.Versions == r.before.versions && last.OpenVersions == r.before.open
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
	if !r.repeats {
		return nil
	}
	c := r.result.Counts
	if c.acted() == 0 {
		r.result.Repeated = true
		return nil
	}
	if r.Replace {
		return nil
	}
	examples, err := r.exampleKeys(ctx, "")
	if err != nil {
		return err
	}
	return refuse("an extract with other content is already recorded at %s (%d new, %d changed, %d deleted, such as %s); "+
		"give this one another time (--at), or correct that one with --replace", FormatTime(r.result.At), c.New, c.Changed+c.Overwritten, c.Deleted, examples)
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
