package history

import (
	"cmp"
	"context"
	"slices"

	"asof/internal/engine"
)

// journalStatements keep what it takes to undo the run, in the least of three ways that will do. A run that
// only closes and opens versions notes its keys and times, and need not read the history for that. One that
// rebuilds keys keeps their rows. One that may change any row keeps them all.
func (r *recorder) journalStatements(ctx context.Context) ([]engine.Statement, error) {
	p, t := r.plan, r.table
	if r.Settings.undoRuns() == 0 || r.Kind == Followed && (r.result.Created || !t.Has(Ledger)) {
		return t.dropJournal(), nil
	}
	if r.Kind == Followed {
		return nil, nil
	}
	j := t.newJournaling(r.Settings, p.clock, size{r.before.versions, r.before.open})
	e := &j.Entry
	e.Run, e.Call, e.Retyped = e.Run+int64(len(r.following)), cmp.Or(r.call, e.Call), r.retyped
	for _, cell := range r.newVersion() {
		if !slices.ContainsFunc(t.Columns, func(c engine.Column) bool { return p.Quote(c.Name) == cell.Name }) {
			e.Added++
		}
	}
	if j.reserveSlots(e.Columns); !t.Exists() {
		j.reserveSlots(r.createdColumns())
	}
	data := map[string]any{
		"Plan": p, "KeyText": keyText(p, p.keyAliases("c.")),
		"Rebuild": r.rebuild, "End": r.storedName(r.Settings.Meta.ValidTo), "Own": ownPrefix(t.Columns),
	}
	switch {
	case r.result.Created:
		j.beginsAnew, e.Whole, e.Columns, e.AfterOthers = true, true, nil, false
	case r.mayChangeAnyRow(e.Added):
		if err := j.keepWholeTable(ctx, t); err != nil {
			return nil, err
		}
	case r.rebuild == nil && r.result.acted() == 0:
	case r.replay != nil && r.replay.Revisited == "" && p.Derived == nil && p.OpenEnd == "":
		j.Keys = render("keys that events continued", data)
	case r.rebuild != nil:
		j.Keys = render("rewritten keys", data)
		j.keepVersions(keyText(p, p.keyAliases("c.")), render("rows of the rewritten keys", data))
	default:
		j.Keys = render("continued keys", data)
		r.keepOverwritten(j, data)
	}
	return j.statements(ctx, t)
}

// createdColumns are those of a new table, less any that stand beside a column of Type 3 or 6.
func (r *recorder) createdColumns() (columns []LedgerColumn) {
	names := map[string]string{}
	for _, name := range r.Settings.Meta.Names() {
		names[r.storedName(name)] = r.table.spelling(name)
	}
	for _, c := range r.plan.Columns {
		names[c.StoredName] = c.stored.Name
	}
	for _, cell := range r.newVersion() {
		if name, found := names[cell.Name]; found {
			columns = append(columns, LedgerColumn{Name: name, Type: r.plan.TypeName(cell.Type)})
		}
	}
	return columns
}

// keepOverwritten needs one value for each key, since all that such a run overwrites is the same in all of a key's versions.
func (r *recorder) keepOverwritten(j *journaling, data map[string]any) {
	var columns []engine.Column
	for _, d := range r.plan.Derived {
		if stored, found := r.table.Column(d.name); found && d.Role != firstValue && d.Role != beforeThisOne {
			columns = append(columns, stored)
		}
	}
	if columns != nil {
		j.Entry.Overwritten, data["Columns"] = engine.Names(columns), columns
		own := r.plan.keyAliases("t." + ownPrefix(r.table.Columns))
		j.Images = append(j.Images, images{versionImage, ledgerColumns(j, columns), keyText(j, own), render("a row of each key written to", data)})
	}
}

// mayChangeAnyRow includes a change to how the key is spelled, since the journal finds rows by that.
func (r *recorder) mayChangeAnyRow(addedColumns int) bool {
	p := r.plan
	keyMoves := slices.ContainsFunc(p.Keys, func(part value) bool {
		if part.term.Column < 0 {
			return addedColumns+len(r.retyped) > 0
		}
		return p.Columns[part.term.Column].changesType()
	})
	empties := slices.ContainsFunc(p.Columns, func(c column) bool {
		return !c.isNew && c.scd != r.formerType(c) && (c.scd != Type2 || r.formerType(c) == Type6)
	})
	return keyMoves || empties || r.respellStatements() != nil || p.Derived != nil && r.derivesAllKeys()
}

// keyAliases gives the key's parts as a scratch table has them.
func (p *plan) keyAliases(qualifier string) []Term {
	terms := make([]Term, len(p.Keys))
	for i, part := range p.Keys {
		terms[i] = part.term
		terms[i].SQL = qualifier + part.Alias
	}
	return terms
}

// forgetStatements come after the ledger's, and take out of the journal what is beyond its reach.
func (r *recorder) forgetStatements(runs int64) []engine.Statement {
	t, reach := r.table, r.Settings.undoRuns()
	if r.call != 0 || runs == 0 || r.Kind == Followed || reach == 0 || !t.Has(Journal) || t.lastRun+runs <= reach {
		return nil
	}
	return []engine.Statement{{Purpose: "shorten the journal", SQL: render("forget runs", map[string]any{
		"Journal": t.Companion(Journal).SQL(r.session), "Ledger": t.Companion(Ledger).SQL(r.session), "Reach": reach, "Call": t.lastRun + 1,
	})}}
}
