package history

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/suggest"
)

// AnyTie, as Repairing.Ties, chooses by all columns in their order.
const AnyTie = "any"

// Repairing has the choices for damage that has more than one right answer.
type Repairing struct {
	// Drop and Fix are among what Remedies offers.
	Drop, Fix []Damage
	// Ties is the column whose highest value wins among versions with one interval, or AnyTie.
	Ties   string
	DryRun bool
	// Changes, if set, gets a row for each version that changes.
	Changes engine.Sink
}

// Remedy is a choice that mends some damage.
type Remedy struct {
	Damage Damage
	// Flag is drop, fix or ties.
	Flag, Effect string
}

// Remedies lists the choices.
func Remedies() []Remedy {
	const ties = "of versions that start together, the one that ends later starts where the other ends; of those that also end together, the highest in COLUMN stays"
	const trims = "ends a version where the next starts, even if that leaves a time with none"
	return []Remedy{
		{NullKey, "drop", "removes those rows"},
		{SeveralOpen, "ties", ties}, {Overlap, "ties", ties}, {Overlap, "fix", trims},
		{Gap, "fix", "lets the version before it last until the next"},
		{NoCurrent, "fix", "opens the last version again"},
		{Empty, "drop", "removes those versions"}, {Inverted, "drop", "removes those versions"},
		{NoStart, "fix", "starts them at " + earliestStart}, {NoStart, "drop", "removes those versions"},
		{FutureStart, "drop", "removes those versions, and opens the one before again"},
		{WrongFlag, "fix", "sets the flag by the dates"},
		{NullID, "fix", "gives those versions an id"}, {RepeatedID, "fix", "gives new ids to all but the earliest version"},
	}
}

const earliestStart = "1900-01-01"

// Validate finds a choice that is not on offer.
func (how Repairing) Validate() error {
	for flag, chosen := range map[string][]Damage{"drop": how.Drop, "fix": how.Fix} {
		var offered []string
		for _, remedy := range Remedies() {
			if remedy.Flag == flag {
				offered = append(offered, string(remedy.Damage))
			}
		}
		for _, damage := range chosen {
			if !slices.Contains(offered, string(damage)) {
				return fmt.Errorf("--%s is %q; choose among %s", flag, damage, strings.Join(offered, ", "))
			}
		}
	}
	if slices.Contains(how.Drop, NoStart) && slices.Contains(how.Fix, NoStart) {
		return fmt.Errorf("--drop and --fix both name %s; choose one", NoStart)
	}
	return nil
}

// Mended tells what a repair did, or would do.
type Mended struct {
	Effect
	// Found is the damage before, and Left the damage after.
	Found, Left []Finding
	// Changed counts the versions that go or change. If it is zero, nothing is written.
	Changed int64
}

// Repair mends what has one right answer, and what the choices answer, as a run that can be undone.
func (s Subject) Repair(ctx context.Context, how Repairing) (*Mended, error) {
	if err := how.Validate(); err != nil {
		return nil, err
	}
	if err := s.learnOpenEnd(ctx); err != nil {
		return nil, err
	}
	r := &repairing{subject: s, how: how}
	err := mend(ctx, s.Table.session, Run{Table: s.Table.Relation, Settings: s.Settings, DryRun: how.DryRun}, func(m *mending) error {
		r.m, r.subject.Table = m, m.table
		verdict, err := r.subject.Verify(ctx)
		if r.done = (Mended{Effect: m.effect(m.found), Found: verdict.Findings, Left: verdict.Findings}); err != nil || verdict.Findings == nil {
			return err
		}
		if err := steps(ctx, r.prepare, r.decide); err != nil || r.done.Changed == 0 {
			return err
		}
		return steps(ctx, r.stageMended, r.write)
	})
	if err != nil {
		return nil, err
	}
	return &r.done, nil
}

// learnOpenEnd finds the far end that a table with no settings gives its open versions.
func (s *Subject) learnOpenEnd(ctx context.Context) error {
	if s.Settings.Strategy != "" {
		return nil
	}
	t := s.Table
	var end sql.NullString
	latest := t.session.Convert("max("+t.readAs(s.Settings.Meta.ValidTo, s.Validity.Clock)+")", s.Validity.Clock, engine.TextType())
	err := engine.Scan(ctx, t.session, "select "+latest+" from "+t.SQL(t.session)+" as t where "+s.Validity.IsOpen, &end)
	if end.Valid {
		s.Settings.OpenEnd = t.session.Literal(end.String)
	}
	return err
}

// repairing fills sql/repair.sql.
type repairing struct {
	*inspection
	Own, KeyText, SuspectText string
	// Preferred orders a key's versions, and Substance has the cells but for the end and the flag.
	Preferred, Substance []string
	// These are scratch tables: the suspect keys, their rows, and what is so far decided of each row.
	Suspects, Rows, Decided string
	// Selected gives the columns of a mended row.
	Selected []string

	m       *mending
	subject Subject
	how     Repairing
	mended  replacement
	done    Mended
}

func (r *repairing) Drops(damage Damage) bool { return slices.Contains(r.how.Drop, damage) }

func (r *repairing) Fixes(damage Damage) bool { return slices.Contains(r.how.Fix, damage) }

func (r *repairing) BreaksTies() bool { return r.how.Ties != "" }

// SetsFlag is false if the table has no flag, or has it as a condition.
func (r *repairing) SetsFlag() bool { return r.subject.FlagColumn != "" }

func (r *repairing) EarliestStart() string {
	return cast(r, r.Literal(earliestStart), r.Validity.Clock)
}

func (r *repairing) prepare(ctx context.Context) (err error) {
	s, t := r.subject, r.m.table
	if r.inspection, err = s.inspect(ctx); err != nil {
		return err
	}
	aliased := slices.Clone(s.Keys)
	for i := range aliased {
		aliased[i].SQL = r.Keys[i].Alias
	}
	r.Own, r.KeyText, r.SuspectText = ownPrefix(t.Columns), keyText(r, s.Keys), keyText(r, aliased)
	names := engine.Names(t.Columns)
	if at := findColumn(names, r.how.Ties); at >= 0 {
		r.Preferred = append(r.Preferred, r.Cells[at]+" desc nulls last")
	} else if r.BreaksTies() && r.how.Ties != AnyTie {
		return refuse("--ties names %q, which is neither %s nor a column; %s", r.how.Ties, AnyTie, suggest.Hint(r.how.Ties, names))
	}
	for i, cell := range r.Cells {
		if r.Preferred = append(r.Preferred, cell+" desc nulls last"); names[i] != t.spelling(s.Settings.Meta.ValidTo) && names[i] != s.FlagColumn {
			r.Substance = append(r.Substance, cell)
		}
	}
	for _, c := range t.Columns {
		value, err := r.mendedValue(c)
		if err != nil {
			return err
		}
		r.Selected = append(r.Selected, value+" as "+r.Quote(c.Name))
	}
	return nil
}

// mendedValue reads the row t and the decision d. What is not mended stays as it is stored.
func (r *repairing) mendedValue(c engine.Column) (string, error) {
	s, stored := r.subject, "t."+r.Quote(c.Name)
	when := func(condition, value string) (string, error) {
		return "case when " + condition + " then " + cast(r, value, c.Type) + " else " + stored + " end", nil
	}
	switch c.Name {
	case r.m.table.spelling(s.Settings.Meta.ValidFrom):
		return when("d.valid_from is distinct from d.was_from", "d.valid_from")
	case r.m.table.spelling(s.Settings.Meta.ValidTo):
		end := "d.valid_to"
		if s.EndsEarlyBy != "" {
			end += " - " + s.EndsEarlyBy
		}
		if s.Settings.OpenEnd != "" {
			end = "coalesce(" + end + ", " + cast(r, enclose(s.Settings.OpenEnd), s.Validity.Clock) + ")"
		}
		return when("d.valid_to is distinct from d.was_to", end)
	case s.FlagColumn:
		return when("d.new_flag is not null", render("flag value", map[string]any{"R": r, "Column": stored, "IsText": c.Type.Kind == engine.Text, "IsNumber": c.Type.IsNumber()}))
	case s.ID:
		switch {
		case !r.Fixes(NullID) && !r.Fixes(RepeatedID):
		case c.Type.IsNumber():
			return when("d.needs_id", fmt.Sprintf("(select coalesce(max(%s), 0) from %s as t) + d.row_id", stored, r.History))
		case c.Type.Kind == engine.Text || c.Type.Kind == engine.UUID:
			return when("d.needs_id", r.MD5(fmt.Sprintf("d.key_text || '|%d|' || %s", r.m.now.UnixMicro(), r.AsText("d.row_id"))))
		default:
			return "", refuse("asof cannot make up an id of type %s for column %q", r.TypeName(c.Type), c.Name)
		}
	}
	return stored, nil
}

// decide takes the steps of sql/repair.sql, each from the one before.
func (r *repairing) decide(ctx context.Context) (err error) {
	if r.Suspects, err = r.m.stageFrom(ctx, r, "keys to mend", "find the damaged keys"); err != nil {
		return err
	}
	if r.Rows, err = r.m.stageFrom(ctx, r, "rows to mend", "read their versions"); err != nil {
		return err
	}
	for _, step := range []string{"dropped versions", "trimmed versions", "untied versions", "joined versions", "labelled versions"} {
		if r.Decided, err = r.m.stageFrom(ctx, r, step, "work out the "+step); err != nil {
			return err
		}
	}
	return engine.Scan(ctx, r.m.session, "select count(*) from "+r.Decided+" where change <> ''", &r.done.Changed)
}

// stageMended also checks the table as it would be.
func (r *repairing) stageMended(ctx context.Context) (err error) {
	m, x := r.m, &r.mended
	if r.how.Changes != nil {
		if err := m.session.Stream(ctx, render("list of changes", r), r.how.Changes); err != nil {
			return err
		}
	}
	x.KeyText = r.KeyText
	if x.Keys, err = m.stageQuery(ctx, "mended_keys", "list the keys that change", "select distinct key_text from "+r.Decided+" where change <> ''"); err != nil {
		return err
	}
	if x.Rows, err = m.stageQuery(ctx, "mended_rows", "work out their rows", render("mended rows", r)); err != nil {
		return err
	}
	after := r.subject
	after.rows = "(" + render("mended table", map[string]any{"R": r, "Mended": x}) + ")"
	verdict, err := after.Verify(ctx)
	if err != nil {
		return err
	}
	isLoss := func(f Finding) bool { return f.Damage == LostVersions }
	if r.done.Left = slices.DeleteFunc(verdict.Findings, isLoss); isLoss(r.done.Found[0]) {
		r.done.Left = slices.Insert(r.done.Left, 0, r.done.Found[0])
	}
	left, err := m.table.measure(ctx, m.Settings, after.rows+" as t")
	r.done.Effect = m.effect(left)
	return err
}

func (r *repairing) write(ctx context.Context) error {
	m, t := r.m, r.m.table
	j, err := m.journalFor(ctx, r.mended)
	if err != nil {
		return err
	}
	journal, err := j.statements(ctx, t)
	if err != nil {
		return err
	}
	rows, err := m.replaceStatements(ctx, r.mended, t.Columns, nil)
	if err != nil {
		return err
	}
	current, err := m.refillCurrent(ctx, t.Columns, t.Last)
	if err != nil {
		return err
	}
	var kinds []string
	for _, f := range r.done.Found {
		kinds = append(kinds, string(f.Damage))
	}
	note := detail{Unsettled: true, EndedOpen: slices.Contains(kinds, string(SeveralOpen))}
	message := fmt.Sprintf("changed or removed %d of the versions; the damage was %s", r.done.Changed, strings.Join(kinds, ", "))
	return m.run(ctx, slices.Concat(journal, rows, current, m.ledgerStatements(Repaired, size{r.done.VersionsAfter, r.done.OpenAfter}, message, note)))
}
