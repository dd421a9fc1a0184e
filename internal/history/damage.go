package history

// Damage is a kind of fault in a history. Its text is the name that reports give it.
type Damage string

// What a table shows by itself.
const (
	NullKey      Damage = "null_key"
	Duplicate    Damage = "duplicate"
	SeveralOpen  Damage = "several_open"
	Overlap      Damage = "overlap"
	Gap          Damage = "gap"
	NoCurrent    Damage = "no_current"
	Empty        Damage = "empty_interval"
	Inverted     Damage = "inverted_interval"
	NoStart      Damage = "no_start"
	FutureStart  Damage = "future_start"
	WrongFlag    Damage = "wrong_flag"
	NullID       Damage = "null_id"
	RepeatedID   Damage = "repeated_id"
	LostVersions Damage = "lost_versions"
	ErasedBack   Damage = "erased_back"
)

// What shows beside the source.
const (
	MissedChange  Damage = "missed_change"
	IgnoredDelete Damage = "ignored_delete"
	ChangedKey    Damage = "changed_key"
	NewKey        Damage = "new_key"
	GoneKey       Damage = "gone_key"
)

// Finding is all the damage of one kind in a table.
type Finding struct {
	Damage Damage
	// Count is of what Unit names: keys or rows.
	Count int64
	Unit  string
	// Examples has up to five keys.
	Examples       []string
	Problem, Cause string
	// IsPending is set for a difference from the source that the next run records. It is no fault.
	IsPending bool
}

// findings has an empty finding of each kind, in the order of a report.
func findings() []Finding {
	kind := func(damage Damage, unit, problem, cause string) Finding {
		return Finding{Damage: damage, Unit: unit, Problem: problem, Cause: cause}
	}
	return []Finding{
		kind(LostVersions, "row", "that the ledger counts and the table lacks",
			"Something deleted from the table, or put an older copy in its place."),
		kind(ErasedBack, "key", "with values that were erased, and are back",
			"dbt or other SQL wrote them again, from a source that still has them. Remove them there, and run 'asof erase' once more."),
		kind(NullKey, "row", "with no key",
			"The source had rows with a NULL key. They match nothing, so dbt adds them again in every run."),
		kind(Duplicate, "key", "with a row stored more than once",
			"The source had the row twice, or two runs wrote at the same time."),
		kind(SeveralOpen, "key", "with several open versions",
			"The key was not unique in the source, two runs wrote at the same time, or a load did not close the old version."),
		kind(Overlap, "key", "with versions that overlap",
			"An old version was left open, or a row came late and was dated before the end of its predecessor."),
		kind(Gap, "key", "with a gap that no delete explains",
			"A version was removed, or the old one was closed by one clock and the new one opened by another."),
		kind(NoCurrent, "key", "with no current version and no delete",
			"A load closed the old version and did not write the new one, or the open version was removed."),
		kind(Empty, "key", "with a version that ends as it starts",
			"The key changed twice at one time, as when updated_at is a date or does not move."),
		kind(Inverted, "key", "with a version that ends before it starts",
			"updated_at moved back or lay in the future, or the runs were made in different time zones."),
		kind(NoStart, "key", "with a version that has no start",
			"updated_at was NULL. dbt never sees such a key change again."),
		kind(FutureStart, "key", "with a version that starts in the future",
			"updated_at is wrong, or is in a time zone ahead of the table's. Under the timestamp strategy the key is frozen until then."),
		kind(WrongFlag, "key", "with a current flag that contradicts the dates",
			"A load set the flag or the end, and not both."),
		kind(NullID, "key", "with a version that has no id",
			"Rows were added by a statement that left the id out."),
		kind(RepeatedID, "key", "with a version id that is not unique",
			"Two versions of a key have one updated_at, as after a return, or the parts of two keys spell the same text."),
		kind(MissedChange, "key", "that changed in the source without a later updated_at",
			"Something writes to the source and leaves updated_at alone. The check strategy would see it."),
		kind(IgnoredDelete, "key", "still open, and gone from the source",
			"Deletes are not recorded. Set hard_deletes to invalidate or new_record."),
		kind(ChangedKey, "key", "with other values in the source", "The source changed after the last load, or the load missed it."),
		kind(NewKey, "key", "in the source, with no current version", "The key came after the last load, or the load missed it."),
		kind(GoneKey, "key", "gone from the source", "The key went after the last load."),
	}
}
