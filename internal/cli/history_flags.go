package cli

import (
	"github.com/spf13/pflag"

	"asof/internal/history"
	"asof/internal/track"
)

// historyFlags adds the flags for a history's settings, but for its key and name. Call read once they are parsed.
func historyFlags(flags *pflag.FlagSet, o *track.Options) (read func()) {
	endSection := section(flags, settingsSection)
	var updatedAt, currentTable string
	var backdate, indexes bool
	typed := map[history.ColumnType]*[]string{}
	flags.StringVar(&updatedAt, "updated-at", "", "`COLUMN` that says when a row changed")
	flags.StringVar(&o.Strategy, "strategy", "", "`RULE` for a change: check compares values (default), timestamp trusts --updated-at")
	flags.StringArrayVar(&o.Check, "check", nil, "compare only this `COLUMN` (repeatable; default all)")
	flags.StringArrayVar(&o.Ignore, "ignore", nil, "`COLUMN` that never starts a version (repeatable)")
	meanings := map[history.ColumnType]string{
		history.Type0: "keeps its first value",
		history.Type1: "is overwritten in every version",
		history.Type2: "starts a version again, as all others do",
		history.Type3: "is overwritten, with its previous value and the time of change beside it",
		history.Type6: "starts a version, with its current and previous value beside it",
	}
	for _, t := range history.ColumnTypes() {
		typed[t] = flags.StringArray(string(t), nil, "`COLUMN` that "+meanings[t]+" (repeatable)")
	}
	flags.StringVar(&currentTable, "current-table", "", "`NAME` of a table to keep with each live key's present row")
	flags.StringArrayVar(&o.CurrentColumns, "current-column", nil, "`COLUMN` of that table (repeatable; default all)")
	flags.StringVar(&o.Deletes, "deletes", "", "`MODE` for a missing key: invalidate (default), new_record or ignore")
	flags.BoolVar(&backdate, "backdate", false, "let --updated-at date a change before the previous extract")
	flags.StringVar(&o.BadKeys, "bad-keys", "", "`MODE` for keys that cannot be recorded: refuse (default) or skip")
	flags.StringVar(&o.MaxDeletes, "max-deletes", "", "`SHARE` or number of keys that one run may delete (default 50%)")
	flags.StringVar(&o.MaxFuture, "max-future", "", "`LENGTH` by which --updated-at may pass the extract's time (default 1 year)")
	flags.StringVar(&o.ExpectEvery, "expect-every", "", "`LENGTH` of time between runs, such as '1 day', after which status calls one overdue")
	undoRuns := flags.Int64("undo-runs", history.DefaultUndoRuns, "`NUMBER` of runs that undo can take back; 0 keeps no journal")
	flags.BoolVar(&indexes, "indexes", false, "on PostgreSQL, index the history by key and time (default if asof creates it)")
	endSection()
	flags.BoolVar(&o.AllowMassDelete, "allow-mass-delete", false, "let this call delete more than --max-deletes, or everything")
	flags.BoolVar(&o.AllowOverwrite, "allow-overwrite", false, "let a column's new type overwrite what its former type recorded")
	return func() {
		if flags.Changed("updated-at") {
			o.UpdatedAt = &updatedAt
		}
		if flags.Changed("current-table") {
			o.CurrentTable = &currentTable
		}
		o.Columns = map[history.ColumnType][]string{}
		for _, t := range history.ColumnTypes() {
			if flags.Changed(string(t)) {
				o.Columns[t] = *typed[t]
			}
		}
		if flags.Changed("backdate") {
			o.Backdate = &backdate
		}
		if flags.Changed("undo-runs") {
			o.UndoRuns = undoRuns
		}
		if flags.Changed("indexes") {
			o.Indexes = &indexes
		}
	}
}
