package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// rebuilding is what sql/rebuild.sql and sql/archive.sql are filled with. A late extract, a
// corrected one, an archive and events all come to this: some keys' versions are worked out anew.
type rebuilding struct {
	*plan
	// Whole also has Others, the stored columns that the source lacks.
	Whole  *plan
	Others []column
	// Cells has the aliases of all columns and checked expressions, and CheckedLater those that later runs compared.
	Cells, CheckedLater []string
	// These are times, or NULL: the recorded runs around the new extracts, and the last of those extracts.
	Previous, Next, Through, Nothing string
	// NextWhole is the first later run that saw every key. It is empty if there is none.
	NextWhole        string
	IsLate, Replaces bool
	// HoldsBack is set if a change may not be dated before the run that saw the old value.
	HoldsBack bool
	// These are the scratch tables.
	Later, Stored, Rebuilt string

	// Archive reads all of an archive's extracts, which Extracts lists. Telling has the aliases of what may make a row news.
	Archive           *plan
	Extracts, Telling []string

	// Replay is set if the observations are events.
	Replay *replay

	// removed and added count the versions, and the open ones among them.
	removed, added struct{ versions, open int64 }
	// earliest is the first start that the run brings.
	earliest sql.NullString
}

func (b *rebuilding) RecordsDeletes() bool { return b.Deletes != IgnoreDeletes }

func (b *rebuilding) Marks() bool { return b.Deletes == NewRecord }

func (b *rebuilding) OnTheClock(time string) string { return cast(b, time, b.clock) }

func (b *rebuilding) OnTheWall(time string) string {
	return b.Convert(time, b.clock, engine.TimestampType())
}

// checked is a value that starts a version. Origins, if set, tests for the observations that compare it.
type checked struct{ Alias, Origins string }

// CheckedBy lists what the new observations compare, and what the later runs did.
func (b *rebuilding) CheckedBy() (all []checked) {
	const later = "in ('stored', 'taken')"
	for _, check := range b.Checks {
		if all = append(all, checked{Alias: check.Alias}); !slices.Contains(b.CheckedLater, check.Alias) {
			all[len(all)-1].Origins = "not " + later
		}
	}
	for _, alias := range b.CheckedLater {
		if !slices.Contains(all, checked{Alias: alias}) {
			all = append(all, checked{alias, later})
		}
	}
	return all
}

// IsLatest holds for a column that all of a key's versions share, so that an old extract must not set it.
func (b *rebuilding) IsLatest(c column) bool {
	return c.scd == Type1 || c.scd == Type3 || c.besideType3
}

// Latest reads such a column from the observation that knows best.
func (b *rebuilding) Latest(c column) string {
	over := "first_value(" + c.Alias + ") over (partition by " + render("keys", b) + " order by "
	last := over + "is_gone, phase desc, place desc, origin desc)"
	if b.Replay != nil {
		last = over + "is_gone, place desc, origin desc)"
	}
	switch {
	case c.besideType3:
		return over + "origin = 'stored' desc, place desc)"
	case c.scd == Type3 && b.Replay == nil: // with no later sight of the key, this is a change like any other
		return "case when count(case when phase = 2 and not is_gone then 1 end) over (partition by " + render("keys", b) + ") > 0 then " + last + " else " + c.Alias + " end"
	default:
		return last
	}
}

func (r *recorder) rebuilds() bool {
	return r.replaces() || !r.repeats && r.isLate() || len(r.following) > 0
}

func (r *recorder) replaces() bool { return r.Replace && r.repeats }

// stageRebuild takes the keys that differ from the table at the run's time, and works out all their versions.
func (r *recorder) stageRebuild(ctx context.Context) (err error) {
	if !r.rebuilds() || r.result.Repeated {
		return nil
	}
	if r.table.Has(EventLog) && len(r.following) == 0 {
		return r.placeAmongEvents(ctx)
	}
	b, err := r.planRebuild(ctx)
	if err != nil {
		return err
	}
	if err := r.stageArchive(ctx, b); err != nil {
		return err
	}
	if err := r.stageStored(ctx, b); err != nil {
		return err
	}
	if err := r.stageRebuilt(ctx, b); err != nil {
		return err
	}
	r.notePeriod(b.earliest)
	return r.countArchive(ctx, b)
}

func (r *recorder) stageStored(ctx context.Context, b *rebuilding) (err error) {
	if b.Stored, err = r.stageFrom(ctx, b, "stored versions", "read the versions of the keys that differ"); err != nil {
		return err
	}
	damaged, err := engine.Strings(ctx, r.session, render("damaged keys", b))
	if damaged != nil {
		return refuse("the stored versions of some keys overlap or end before they start (such as %s), so nothing can be placed among them; "+
			"mend those rows first", listExamples(damaged))
	}
	return err
}

func (r *recorder) stageRebuilt(ctx context.Context, b *rebuilding) (err error) {
	if b.Rebuilt, err = r.stageFrom(ctx, b, "rebuilt", "work out those keys' versions anew"); err != nil {
		return err
	}
	r.rebuild = b
	return engine.Scan(ctx, r.session, render("tally rebuilt", b),
		&b.removed.versions, &b.removed.open, &b.added.versions, &b.added.open, &r.tally.withTimeOfDay, &b.earliest)
}

func (r *recorder) planRebuild(ctx context.Context) (*rebuilding, error) {
	p, s := r.plan, r.Settings
	if slices.ContainsFunc(p.Columns, func(c column) bool { return c.AsBefore != "" }) {
		return nil, refuse("a column can become text only with the latest extract; track that one again with --type first")
	}
	b := &rebuilding{
		plan: p, Whole: new(*p), IsLate: r.isLate(), Replaces: r.replaces(), HoldsBack: !s.Backdate && s.Strategy == Check,
		Previous: p.timeOrNull(r.previous), Next: p.timeOrNull(r.next), Through: p.RunTime, Nothing: cast(p, "null", p.clock),
	}
	if !r.nextWhole.IsZero() {
		b.NextWhole = p.timeOrNull(r.nextWhole)
	}
	seenLater, err := r.table.columnsAfter(ctx, r.result.At)
	if err != nil {
		return nil, err
	}
	wasSeenLater := func(name string) bool { return seenLater == nil || seenLater[name] }
	for _, stored := range r.table.DataColumns(s.Meta) {
		if slices.ContainsFunc(p.Columns, func(c column) bool { return c.stored.Name == stored.Name }) {
			continue
		}
		name := p.Quote(stored.Name)
		c := column{Name: name, StoredName: name, Stored: name, Alias: fmt.Sprint("o", len(b.Others)+1), Type: stored.Type, stored: stored, scd: Type2}
		c.Incoming = p.Exact(cast(p, "null", c.Type), c.Type)
		at := slices.IndexFunc(p.Derived, func(d derived) bool { return d.Name == name })
		c.besideType3 = at >= 0 && p.Derived[at].Of.scd == Type3
		if b.Others = append(b.Others, c); at < 0 && len(s.Check) == 0 && wasSeenLater(stored.Name) {
			b.CheckedLater = append(b.CheckedLater, c.Alias)
		}
	}
	b.Whole.Columns = slices.Concat(p.Columns, b.Others)
	for _, c := range b.Whole.Columns {
		b.Cells = append(b.Cells, c.Alias)
	}
	for _, check := range p.Checks {
		at := slices.IndexFunc(p.Columns, func(c column) bool { return c.Alias == check.Alias })
		if at < 0 {
			b.Cells = append(b.Cells, check.Alias)
		}
		if at < 0 || !p.Columns[at].isNew && wasSeenLater(p.Columns[at].stored.Name) {
			b.CheckedLater = append(b.CheckedLater, check.Alias)
		}
	}
	return b, nil
}

// rebuildStatements put the rebuilt versions in place of the stored ones.
func (r *recorder) rebuildStatements() []engine.Statement {
	b, meta := r.rebuild, r.Settings.Meta
	var names, values []string
	for _, cell := range r.newVersion() {
		if cell.Name == r.storedName(meta.ValidTo) {
			cell.value = "coalesce(c.ends_at, " + cell.value + ")"
		}
		if !slices.ContainsFunc(b.Others, func(c column) bool { return c.StoredName == cell.Name }) {
			names, values = append(names, cell.Name), append(values, cell.value)
		}
	}
	for _, c := range b.Others {
		names, values = append(names, c.StoredName), append(values, c.restored(b, "c."+c.Alias))
	}
	order := "\norder by c.starts_at, " + render("keys", b)
	if b.Replay != nil { // a batch is of one period anyway
		order = ""
	}
	return []engine.Statement{{
		Purpose: "take out the versions of the keys that differ", Rows: b.removed.versions,
		SQL: fmt.Sprintf("delete from %s\nwhere %s in (select row_id from %s)", b.History, strings.Replace(b.StoredRow, `t."`, `"`, 1), b.Stored),
	}, {
		Purpose: "put in their versions as they now are", Rows: b.added.versions,
		SQL: fmt.Sprintf("insert into %s (%s)\nselect %s\n", b.History, strings.Join(names, ", "), strings.Join(values, ", ")) +
			fmt.Sprintf("from %s as c\nwhere c.marks or not c.is_gone%s", b.Rebuilt, order),
	}}
}
