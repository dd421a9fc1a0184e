package history

import (
	"context"
	"fmt"
	"slices"

	"asof/internal/engine"
)

// eventStatements move the events of the undone runs from the log into the journal, and those of the runs that are back into the log.
func (u *undoing) eventStatements(ctx context.Context, j *journaling) (statements []engine.Statement, err error) {
	eventRuns := func(runs pastRuns) []int64 {
		return slices.DeleteFunc(slices.Clone(runs), func(r PastRun) bool { return r.Kind != Events }).numbers()
	}
	d, leaving, coming := u.session, eventRuns(u.reversal.TakenBack), eventRuns(u.reversal.BroughtBack)
	if !u.table.Has(EventLog) || leaving == nil && coming == nil {
		return nil, nil
	}
	log := u.table.Companion(EventLog).SQL(d)
	logged, err := d.Describe(ctx, "select * from "+log)
	if err != nil {
		return nil, fmt.Errorf("cannot read the event log: %w", err)
	}
	var out []engine.Statement
	if leaving != nil {
		key, err := resolveKey(ctx, d, logged, j.Entry.Key)
		if err != nil {
			return nil, err
		}
		text, from := cast(d, "null", engine.TextType()), log+" as t where "
		if len(key) > 0 {
			text = keyText(d, key)
		}
		condition := runColumn + " in (" + listNumbers(leaving) + ")"
		j.Entry.EventRuns, j.Entry.EventColumns = leaving, ledgerColumns(d, logged)
		j.Images = append(j.Images, images{eventImage, j.Entry.EventColumns, text, from + condition})
		out = append(out, engine.Statement{Purpose: "take the events out of the log", SQL: "delete from " + log + " where " + condition})
	}
	var in []engine.Statement
	for _, e := range u.path {
		isKept := func(run int64) bool { return slices.Contains(e.EventRuns, run) }
		runs := slices.DeleteFunc(slices.Clone(coming), func(run int64) bool { return !isKept(run) })
		if coming = slices.DeleteFunc(coming, isKept); len(runs) == 0 {
			continue
		}
		data := map[string]any{"Log": log, "Journal": j.Journal, "Run": e.Run, "Runs": listNumbers(runs)}
		var names, values []string
		for _, c := range e.EventColumns {
			slot, kept := d.Quote(eventImage.slot(c)), c.parsed(d)
			if c.Name == d.Fold(runColumn) {
				data["RunSlot"] = slot
			}
			at := slices.Index(engine.Names(logged), c.Name)
			if at < 0 {
				return nil, refuse("the event log has lost its column %q", c.Name)
			}
			// A later run may have given the column another type.
			if wide, ok := engine.Common(logged[at].Type, kept.Type); d.TypeName(logged[at].Type) != c.Type && (!ok || wide != logged[at].Type) {
				if logged[at].Type = kept.Type; ok {
					logged[at].Type = wide
				}
				statements = append(statements, engine.Statement{Purpose: "widen a column of the event log", SQL: d.ChangeType(log, d.Quote(c.Name), logged[at].Type)})
			}
			names, values = append(names, d.Quote(c.Name)), append(values, convert(d, slot, kept.Type, logged[at].Type))
		}
		data["Names"], data["Values"] = names, values
		in = append(in, engine.Statement{Purpose: "put the events back in the log", SQL: render("restore events", data)})
	}
	return slices.Concat(statements, out, in), nil
}
