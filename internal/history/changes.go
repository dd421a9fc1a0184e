package history

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Below this many keys, asking for the number of the source's rows costs more than it saves.
const worthCounting = 50_000

// findChanges first assumes that keys are sound, which is cheap, and looks
// closer only if the counts say otherwise.
func (r *recorder) findChanges(ctx context.Context) error {
	find := r.compare
	if !r.plan.Exists {
		find = r.create
	}
	if !r.before.hasDoubledKeys {
		if err := find(ctx); err != nil || r.tally.isSound(r.before.current) {
			return err
		}
	}
	r.plan.Careful = true
	heldBack, err := r.judgeBadKeys(ctx)
	if err != nil {
		return err
	}
	if err := find(ctx); err != nil {
		return err
	}
	if !r.tally.isSound(r.before.current - heldBack) {
		return refuse("the source gave other rows when it was read again; try again once it is at rest")
	}
	return nil
}

// compare stages the keys that differ, and the boundaries of those that need one.
func (r *recorder) compare(ctx context.Context) (err error) {
	p := r.plan
	const purpose = "compare the source with the history"
	if r.Source.Rows == 0 && r.before.current >= worthCounting {
		if r.Source.Rows, err = r.session.QuickCount(ctx, p.Source); err != nil {
			return fmt.Errorf("cannot read the source: %w", err)
		}
	}
	knowsRows := r.Source.Rows > 0 && !p.Careful
	if knowsRows {
		p.Differences, err = r.stage(ctx, "compare known rows", purpose)
	} else {
		sieve := engine.Sieve{Query: render("compare", p), Keep: "outcome is not null", CountBy: "in_source", Columns: p.Carried(), OrderBy: "row_id"}
		if p.Strategy == Timestamp && !p.Ignore && !p.CarriesClosedID {
			sieve.NarrowRows = r.before.current
		}
		var statement string
		p.Differences, statement = p.Sift(r.Table, "differences", sieve)
		err = r.fill(ctx, p.Differences, engine.Statement{Purpose: purpose, SQL: statement})
	}
	if p.Boundaries = ""; err == nil {
		err = r.count(ctx, p)
	}
	if err == nil && r.tally.mayBeTooEarly > 0 && !r.rebuilds() {
		p.Boundaries, err = r.stage(ctx, "boundaries", "find when the changed keys last changed")
		if err == nil && p.MayKeepDates { // a start that is moved may get a time of day
			err = r.count(ctx, p)
		}
	}
	if c := &r.result.Counts; knowsRows {
		c.Unchanged = r.Source.Rows - c.New - c.Changed - c.Overwritten
		r.tally.currentJoined += c.Unchanged
	}
	return err
}

// create writes a first run straight into the history, and checks the rows there. The
// transaction hides the table meanwhile, and the source is read once and copied once.
func (r *recorder) create(ctx context.Context) error {
	for {
		if err := r.run(ctx, r.createStatements()); err != nil {
			return err
		}
		r.result.Created = true
		written := *r.plan
		if !r.DryRun {
			written.Source, written.Careful = "select * from "+written.History, false
		}
		if err := r.count(ctx, &written); err != nil || r.tally.withTimeOfDay == 0 {
			return err
		}
		r.plan.MayKeepDates = false
	}
}

func (r *recorder) count(ctx context.Context, p *plan) error {
	c, t := &r.result.Counts, &r.tally
	err := engine.Scan(ctx, r.session, render("tally", p),
		&c.New, &c.Changed, &c.Overwritten, &c.Deleted, &t.closed, &t.withTimeOfDay, &t.suspects, &c.Unchanged, &t.currentJoined, &t.mayBeTooEarly)
	if err != nil {
		return fmt.Errorf("cannot count the changes: %w", err)
	}
	return nil
}

// stage fills a scratch table from a template, which a dry run does too.
func (r *recorder) stage(ctx context.Context, template, purpose string) (table string, err error) {
	return r.stageFrom(ctx, r.plan, template, purpose)
}

func (r *recorder) stageFrom(ctx context.Context, data any, template, purpose string) (table string, err error) {
	table, createAs := r.session.Scratch(r.Table, strings.ReplaceAll(template, " ", "_"))
	return table, r.fill(ctx, table, engine.Statement{Purpose: purpose, SQL: createAs + "\n" + render(template, data)})
}

func (r *recorder) fill(ctx context.Context, scratch string, statement engine.Statement) error {
	if !slices.Contains(r.scratch, scratch) {
		r.scratch = append(r.scratch, scratch)
	}
	r.result.Plan = append(r.result.Plan, statement)
	return execute(ctx, r.session, []engine.Statement{statement})
}
