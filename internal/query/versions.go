package query

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// Version is a row of Log, held in memory.
type Version struct {
	// From is zero if it is before all time, and To if the version is open.
	From, To time.Time
	// Event is new, changed, returned, or deleted for a marker.
	Event string
	// Cells has a value for each of Columns.
	Cells []sql.NullString
}

// Versions returns those of a key from the first on, and none if there is no such key.
func (h *History) Versions(ctx context.Context, key []string) (versions []Version, err error) {
	log := &logPrinter{h: h}
	err = h.streamVersions(ctx, key, eachRow(func(row cells) {
		row = slices.Clone(row)
		versions = append(versions, Version{h.timeOf(row[logFrom]), h.timeOf(row[logTo]), log.event(row), row[logValues:]})
		log.previous = row
	}))
	return versions, err
}

// timeOf is zero for NULL, infinity and the year 1.
func (h *History) timeOf(cell sql.NullString) time.Time {
	t, err := time.ParseInLocation(time.DateTime, cell.String, h.zone)
	if err != nil || t.Year() <= 1 {
		return time.Time{}
	}
	return t
}
