package history

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"asof/internal/engine"
)

// Subject is a Type 2 table, whatever made it, and how to read it. Its SQL calls the table t.
type Subject struct {
	Table    *Table
	Validity Validity
	Keys     []Term
	// Columns are those that came from the source.
	Columns []engine.Column
	// ID is the column with a version's id, and IsCurrent the condition of a flag that says so. Each may be empty.
	ID, IsCurrent string
	// FlagColumn is set if that flag is a column. EndsEarlyBy is the interval by which a version outlasts its stored end, if any.
	FlagColumn, EndsEarlyBy string
	// Settings has no strategy if the table's rules are not known. Deletes then says whether a key may just end.
	Settings Settings
	// Now is in the table's zone, which must be the session's.
	Now time.Time

	// rows, if set, is read in place of the table.
	rows string
}

// Subject reads a snapshot table by its settings. The session must be in the table's zone, as now is.
func (t *Table) Subject(ctx context.Context, s Settings, now time.Time) (subject Subject, err error) {
	subject = Subject{Table: t, Columns: t.DataColumns(s.Meta), ID: t.spelling(s.Meta.ID), Settings: s, Now: now}
	if subject.Validity, err = t.Validity(s); err != nil {
		return subject, err
	}
	for _, text := range s.Key {
		term, err := ResolveTerm(ctx, t.session, "select * from "+t.SQL(t.session), t.Columns, "the key", text)
		if err != nil {
			return subject, err
		}
		subject.Keys = append(subject.Keys, term)
	}
	return subject, nil
}

// Verdict is what Verify found.
type Verdict struct {
	Versions int64
	Findings []Finding
}

// Faults counts the findings that no run would mend by itself.
func (v Verdict) Faults() int {
	return len(slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return f.IsPending }))
}

// inspection fills sql/verify.sql. Of its plan, only the dialect, the keys, the history and its validity are set.
type inspection struct {
	*plan
	// Cells reads each column of the table so that it can be compared.
	Cells                   []string
	ID, HashedID, Flag, Now string
	// KeysMayEnd is set if a delete leaves no marker. If the ledger accounts for every version up to
	// LastRun, then DeleteTimes has all the times until then at which a key can have been deleted.
	KeysMayEnd  bool
	LastRun     string
	DeleteTimes []string
}

// Kinds has the damage for which the template "judged versions" has a column.
func (*inspection) Kinds() []Damage {
	return []Damage{NullKey, Duplicate, SeveralOpen, Overlap, Gap, NoCurrent, Empty, Inverted, NoStart, FutureStart, WrongFlag, NullID}
}

// Verify checks a table against the invariants. It only reads, and sorts a sound table once.
func (s Subject) Verify(ctx context.Context) (verdict Verdict, err error) {
	in, err := s.inspect(ctx)
	if err != nil {
		return verdict, err
	}
	var ids, suspects int64
	if err = engine.Scan(ctx, s.Table.session, render("count versions", in), &verdict.Versions, &ids); err == nil {
		err = engine.Scan(ctx, s.Table.session, render("count suspects", in), &suspects)
	}
	if err != nil {
		return verdict, fmt.Errorf("cannot read %s: %w", s.Table.Relation, err)
	}
	found := map[Damage]Finding{}
	if last := s.Table.Last; last != nil && verdict.Versions < last.Versions {
		found[LostVersions] = Finding{Count: last.Versions - verdict.Versions}
	}
	if suspects > 0 {
		err = s.gather(ctx, in, render("damaged versions", in), found)
	}
	if err == nil && ids < verdict.Versions {
		err = s.gather(ctx, in, render("versions that share an id", in), found)
	}
	if err == nil {
		err = s.findErased(ctx, in, found)
	}
	verdict.Findings = s.describe(found)
	return verdict, err
}

func (s Subject) inspect(ctx context.Context) (*inspection, error) {
	in := s.sketch()
	return in, s.learnOfDeletes(ctx, in)
}

// sketch is an inspection that has not asked the ledger.
func (s Subject) sketch() *inspection {
	d := s.Table.session
	in := &inspection{
		plan: &plan{Dialect: d, History: cmp.Or(s.rows, s.Table.SQL(d)), Validity: s.Validity},
		Flag: s.IsCurrent, Now: timeLiteral(d, s.Now, s.Validity.Clock), KeysMayEnd: s.Settings.Deletes == Invalidate,
	}
	for i, key := range s.Keys {
		in.Keys = append(in.Keys, value{Alias: fmt.Sprint("k", i+1), Stored: d.Exact(key.SQL, key.Type)})
	}
	for _, c := range s.Table.Columns {
		cell := d.Exact("t."+d.Quote(c.Name), c.Type)
		if in.Cells = append(in.Cells, cell); c.Name == s.ID {
			if in.ID, in.HashedID = cell, cell; c.Type.Kind == engine.Text {
				in.HashedID = engine.QuickHash(d, "t."+d.Quote(c.Name))
			}
		}
	}
	return in
}

// Beyond this many runs, any end may be a delete: their times would make too long a statement.
const mostDeleteTimes = 10_000

// learnOfDeletes asks the ledger when a key can have ended without a marker.
func (s Subject) learnOfDeletes(ctx context.Context, in *inspection) error {
	t := s.Table
	if t.Last == nil {
		return nil
	}
	var runs, invalidating, others, versions, open int64
	query := render("runs in sum", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session)})
	if err := engine.Scan(ctx, t.session, query, &runs, &invalidating, &others, &versions, &open); err != nil {
		return fmt.Errorf("cannot read the ledger %s: %w", t.Companion(Ledger), err)
	}
	in.KeysMayEnd = in.KeysMayEnd || invalidating > 0
	if invalidating < runs || others > 0 || runs > mostDeleteTimes || versions != t.Last.Versions || open != t.Last.OpenVersions {
		return nil
	}
	times, err := t.runTimes(ctx, s.Now.Location())
	for _, at := range times {
		in.LastRun = timeLiteral(t.session, at, s.Validity.Clock)
		in.DeleteTimes = append(in.DeleteTimes, in.LastRun)
	}
	return err
}

// gather sums up a query that gives a key and its damage in each row.
func (s Subject) gather(ctx context.Context, in *inspection, damaged string, found map[Damage]Finding) error {
	query := render("damage in sum", map[string]any{"Plan": in.plan, "Damaged": damaged})
	err := engine.Each(ctx, s.Table.session, query, func(row *sql.Rows) error {
		var damage Damage
		var keys, rows int64
		var example string
		err := row.Scan(&damage, &keys, &rows, &example)
		found[damage] = Finding{Count: keys, Examples: append(found[damage].Examples, listExamples([]string{example}))}
		if damage == NullKey {
			found[damage] = Finding{Count: rows}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot check %s: %w", s.Table.Relation, err)
	}
	return nil
}

func (s Subject) describe(found map[Damage]Finding) (described []Finding) {
	for _, f := range findings() {
		if f.Count, f.Examples = found[f.Damage].Count, found[f.Damage].Examples; f.Count == 0 {
			continue
		}
		hasRules := s.Settings.Strategy != ""
		if (f.Damage == Gap || f.Damage == NoCurrent) && s.Table.Last == nil && s.Settings.Deletes != Invalidate {
			f.Cause += "\nIf a delete just closes a key in this table, say so with --deletes invalidate."
		}
		if f.IsPending = hasRules && slices.Contains([]Damage{ChangedKey, NewKey, GoneKey}, f.Damage); f.IsPending {
			f.Cause = "The next run records this."
		}
		described = append(described, f)
	}
	return described
}
