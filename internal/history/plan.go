package history

import (
	"database/sql"
	"strings"
	"time"

	"asof/internal/engine"
)

// plan is what the SQL templates are filled with. Its strings are SQL.
type plan struct {
	engine.Dialect
	Strategy Strategy
	Deletes  Deletes
	// Ignore is set if some columns may start no version.
	Ignore bool
	// CarriesClosedID is set if a change needs the id of the version that it follows.
	CarriesClosedID bool
	// Partial is set if a missing key is not deleted, and Corrects if an updated_at that moved back is a change too.
	Partial, Corrects bool
	// Careful counts identical rows once and leaves out bad keys.
	Careful bool
	// IsDated is set if there is an updated_at, and HasMarkers if the table can hold delete markers.
	IsDated, HasMarkers bool

	// KeysAreWhole is set if the keys that the run is about have no NULL part, so that an index can find them.
	KeysAreWhole bool

	Source, History string
	// NoHistory, if set, is an empty relation to read in place of the history.
	NoHistory string
	// Passed has the source's columns that stand beside its row.
	Passed []string
	// SeenAt is the column that has the time of each row, if the source is an archive.
	SeenAt string
	// Own begins the names that stand beside the source's, and begins none of those.
	Own string
	// These are the scratch tables. Boundaries is empty if no change needs one.
	Differences, Boundaries, BadKeys string

	Columns         []column
	Keys            []value
	Checks          []value
	ChecksNewColumn bool
	// Overwritten has the aliases of the Type 1 and 3 columns, and Filled those of new columns that start no version.
	Overwritten, Filled []string
	Derived             []derived
	// UpdatedAt has the clock's type; UpdatedAtAsGiven has the source's, which dbt's ids spell.
	UpdatedAt, UpdatedAtAsGiven string

	RunTime, RunTimeOnTheWall, FutureLimit string
	// NotBefore is the previous run's time, if a change may not be dated before it.
	NotBefore              string
	OpenEnd, FormerOpenEnd string
	// MayKeepDates is set if the meta columns are dates, and stay so until they must hold a time of day.
	MayKeepDates bool

	// These are set if the history exists.
	Exists                               bool
	Validity                             Validity
	StoredRow, StoredID, StoredUpdatedAt string
	// These are the latest times in the table. Each stands in for the other if that is NULL.
	LastStart, LastEnd string
	// IsCurrent selects the versions that the source is compared with.
	IsCurrent string
	// IsChangedRow holds for the row of the history t that the change c points to.
	IsChangedRow string
	// FindsByKey is set if that needs no row_id.
	FindsByKey bool

	updatedAt Term
	clock     engine.Type
}

// value is a part of the key, or something that starts a version when it differs. Incoming
// and Stored compute it on the two sides; they are empty for a checked column.
type value struct {
	Alias, Incoming, Stored string
	// Indexed computes a part of the key from the history's own columns.
	Indexed string

	term Term
}

// SameKey is the condition that joins two relations on the key.
func (p *plan) SameKey(left, right string) string { return p.SameKeyAs(left+".", right+".") }

// SameKeyAs takes what stands before the aliases of the key's parts on each side.
func (p *plan) SameKeyAs(left, right string) string {
	parts := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		if parts[i] = p.JoinOrBothNull(left+key.Alias, right+key.Alias); p.KeysAreWhole || len(p.Keys) == 1 {
			parts[i] = left + key.Alias + " = " + right + key.Alias
		}
	}
	return strings.Join(parts, " and ")
}

// HasKey holds for a row of a relation unless every part of its key is NULL, as on the missing side of a join.
func (p *plan) HasKey(relation string) string {
	parts := make([]string, len(p.Keys))
	for i, key := range p.Keys {
		parts[i] = relation + "." + key.Alias + " is not null"
	}
	return "(" + strings.Join(parts, " or ") + ")"
}

// Changes is the relation of the keys that the run acts on.
func (p *plan) Changes() string { return "(" + render("changes", p) + ")" }

// Carried lists the values that are kept of a key that the run acts on.
func (p *plan) Carried() []string {
	names := []string{"outcome", "was_current", "row_id", "updated_at", "updated_at_as_given"}
	if p.CarriesClosedID {
		names = append(names, "closed_id")
	}
	for _, key := range p.Keys {
		names = append(names, key.Alias)
	}
	for _, column := range p.Columns {
		names = append(names, column.Alias)
	}
	for _, check := range p.Checks {
		if check.Incoming != "" {
			names = append(names, check.Alias)
		}
	}
	return names
}

// AsText casts a value to text.
func (p *plan) AsText(value string) string { return cast(p, value, engine.TextType()) }

// TimeText spells a time of the clock's type in full, to be read again. WallText leaves out its offset.
func (p *plan) TimeText(time string) string { return p.Convert(time, p.clock, engine.TextType()) }

func (p *plan) WallText(time string) string {
	wall := engine.TimestampType()
	return p.Convert(p.Convert(time, p.clock, wall), wall, engine.TextType())
}

// StartText spells starts_at for an id, and GivenText the source's updated_at.
func (p *plan) StartText() string { return p.DistinctText("starts_at", p.clock) }

func (p *plan) GivenText() string { return p.DistinctText("updated_at_as_given", p.updatedAt.Type) }

// NextMicrosecond gives the first time after a timestamp.
func (p *plan) NextMicrosecond(timestamp string) string { return p.Moved(timestamp, "1") }

// Moved adds a number of microseconds to a time of the clock's type.
func (p *plan) Moved(timestamp, count string) string {
	return p.AddMicroseconds(timestamp, p.clock, count)
}

func (p *plan) timeOrNull(t time.Time) string {
	if t.IsZero() {
		return cast(p, "null", p.clock)
	}
	return timeLiteral(p, t, p.clock)
}

// storedTime spells again what the engine gave as text.
func (p *plan) storedTime(text sql.NullString) string {
	if !text.Valid {
		return cast(p, "null", p.clock)
	}
	return cast(p, p.Literal(text.String), p.clock)
}
