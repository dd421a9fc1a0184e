package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Strategy says what counts as a change.
type Strategy string

// The strategies.
const (
	Check     Strategy = "check"     // a checked column differs
	Timestamp Strategy = "timestamp" // updated_at moved forward
)

// Deletes says what becomes of a key that the source no longer has.
type Deletes string

// The delete modes.
const (
	IgnoreDeletes Deletes = "ignore"     // it stays open
	Invalidate    Deletes = "invalidate" // it is closed
	NewRecord     Deletes = "new_record" // it is closed, and a marker row opens
)

// BadKeys says what a run does about keys that it cannot record.
type BadKeys string

// The choices for bad keys.
const (
	RefuseBadKeys BadKeys = "refuse"
	SkipBadKeys   BadKeys = "skip"
)

// Settings govern a history. The ledger stores them as JSON with every run.
// Key, Check and UpdatedAt hold column names, in any letter case, or SQL expressions.
type Settings struct {
	Key      []string `json:"unique_key"`
	Strategy Strategy `json:"strategy"`
	// Check is empty for all columns.
	Check     []string `json:"check_cols,omitempty"`
	UpdatedAt string   `json:"updated_at,omitempty"`
	Ignore    []string `json:"ignore,omitempty"`
	// Columns has the type of each column that is not just Type 2.
	Columns map[string]ColumnType `json:"columns,omitempty"`
	// CurrentTable names a Type 4 table in the history's schema. CurrentColumns is empty for all columns.
	CurrentTable   string   `json:"current_table,omitempty"`
	CurrentColumns []string `json:"current_columns,omitempty"`
	// IgnoreUpdatedAt keeps the check strategy from checking that column.
	IgnoreUpdatedAt bool    `json:"ignore_updated_at,omitempty"`
	Deletes         Deletes `json:"hard_deletes"`
	// Backdate lets a change start before the previous run, which saw the old value.
	Backdate bool        `json:"backdate"`
	Meta     MetaColumns `json:"snapshot_meta_column_names"`
	// OpenEnd is an SQL expression that ends open versions in place of NULL.
	OpenEnd    string  `json:"dbt_valid_to_current,omitempty"`
	BadKeys    BadKeys `json:"bad_keys"`
	MaxDeletes string  `json:"max_deletes"`
	MaxFuture  string  `json:"max_future"`
	// UndoRuns is how many runs the journal keeps, and nil for DefaultUndoRuns.
	UndoRuns *int64 `json:"undo_runs,omitempty"`
	// ExpectEvery changes no run. It says which silence is a hole in the history.
	ExpectEvery string `json:"expect_every,omitempty"`
	// Indexes is nil to index a table that asof creates, and to leave any other as it is.
	Indexes *bool `json:"indexes,omitempty"`
	// Indexed is what Indexes has come to. A run sets it, so that the next can restore an index that dbt dropped.
	Indexed bool `json:"indexed,omitempty"`
}

// MetaColumns names the columns that a history has beside its source's.
type MetaColumns struct {
	ID        string `json:"dbt_scd_id"`
	UpdatedAt string `json:"dbt_updated_at"`
	ValidFrom string `json:"dbt_valid_from"`
	ValidTo   string `json:"dbt_valid_to"`
	IsDeleted string `json:"dbt_is_deleted"`
}

// Names lists the meta columns in the order of the table.
func (m MetaColumns) Names() []string {
	return []string{m.ID, m.UpdatedAt, m.ValidFrom, m.ValidTo, m.IsDeleted}
}

// Defaults returns the settings of a dbt snapshot, which still needs a key and a strategy.
func Defaults() Settings {
	return Settings{
		Deletes:  IgnoreDeletes,
		Backdate: true,
		Meta: MetaColumns{
			ID:        "dbt_scd_id",
			UpdatedAt: "dbt_updated_at",
			ValidFrom: "dbt_valid_from",
			ValidTo:   "dbt_valid_to",
			IsDeleted: "dbt_is_deleted",
		},
		BadKeys:    RefuseBadKeys,
		MaxDeletes: "50%",
		MaxFuture:  "1 year",
	}
}

// Validate finds the faults that show without a source.
func (s Settings) Validate() error {
	meta := s.Meta.Names()
	slices.Sort(meta)
	switch {
	case len(s.Key) == 0 || slices.Contains(s.Key, ""):
		return errors.New("a history needs a key")
	case s.Strategy != Check && s.Strategy != Timestamp:
		return fmt.Errorf("the strategy is %q; choose check or timestamp", s.Strategy)
	case s.Strategy == Timestamp && s.UpdatedAt == "":
		return errors.New("the timestamp strategy needs updated_at (--updated-at)")
	case !slices.Contains([]Deletes{IgnoreDeletes, Invalidate, NewRecord}, s.Deletes):
		return fmt.Errorf("hard_deletes (--deletes) is %q; choose ignore, invalidate or new_record", s.Deletes)
	case s.BadKeys != RefuseBadKeys && s.BadKeys != SkipBadKeys:
		return fmt.Errorf("bad_keys (--bad-keys) is %q; choose refuse or skip", s.BadKeys)
	case meta[0] == "" || len(slices.Compact(meta)) < len(meta):
		return errors.New("snapshot_meta_column_names must give each meta column a name of its own")
	case s.undoRuns() < 0:
		return errors.New("undo_runs (--undo-runs) must be a number of runs, or 0 for no journal")
	case s.CurrentTable == "" && len(s.CurrentColumns) > 0:
		return errors.New("current_columns (--current-column) needs a current_table (--current-table)")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Columns)) {
		if !slices.Contains(ColumnTypes(), s.Columns[name]) {
			return fmt.Errorf("the column %q has the type %q; choose type0, type1, type2, type3 or type6", name, s.Columns[name])
		}
	}
	_, deletesErr := parseDeleteLimit(s.MaxDeletes)
	_, futureErr := parseSpan(s.MaxFuture)
	_, rhythmErr := ParseRhythm(s.ExpectEvery)
	return errors.Join(deletesErr, futureErr, rhythmErr)
}
