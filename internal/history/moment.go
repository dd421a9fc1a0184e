package history

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // a table's zone must load on any machine

	"asof/internal/engine"
)

const wallClock = "2006-01-02 15:04:05.999999"

// Moment is a time as a user gives it. Unless it carries an offset, it is read
// in the zone of the table that it is used on. The zero Moment means now.
type Moment struct {
	time       time.Time
	set, zoned bool
}

// WallClock returns the moment at which a table's clock shows t's date and time.
func WallClock(t time.Time) Moment { return Moment{time: t, set: true} }

// Instant returns the moment t, in whatever zone.
func Instant(t time.Time) Moment { return Moment{time: t, set: true, zoned: true} }

// ParseMoment reads "now" or a time in ISO order, from a month down to microseconds.
func ParseMoment(text string) (Moment, error) {
	plain := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), "T", " ", 1)
	if plain == "NOW" {
		return Moment{}, nil
	}
	for _, layout := range []string{"2006-1-2 15:04:05", "2006-1-2 15:04", "2006-1-2", "2006/1/2", "20060102", "2006-01"} {
		for _, offset := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			if offset != "" && !strings.Contains(layout, ":") {
				break
			}
			if t, err := time.Parse(layout+offset, plain); err == nil && t.Year() > 0 {
				return Moment{time: t.Truncate(time.Microsecond), set: true, zoned: offset != ""}, nil
			}
		}
	}
	return Moment{}, fmt.Errorf("%q is not a time; write it like 2026-05-31, \"2026-05-31 14:30\" or 2026-05-31T14:30:00+02:00", text)
}

// IsNow reports whether the moment is left to the clock.
func (m Moment) IsNow() bool { return !m.set }

// Resolve places the moment in a zone.
func (m Moment) Resolve(zone *time.Location, now time.Time) time.Time {
	t := m.time
	switch {
	case !m.set:
		return now.In(zone)
	case m.zoned:
		return t.In(zone)
	default:
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone)
	}
}

// FormatTime shows a time in messages, without a time of day at midnight.
func FormatTime(t time.Time) string {
	return strings.TrimSuffix(t.Format(wallClock), " 00:00:00")
}

// timeLiteral spells t, which is in the table's zone, as a value of the clock's type.
func timeLiteral(d engine.Dialect, t time.Time, clock engine.Type) string {
	layout := wallClock
	if clock.Kind == engine.TimestampTZ {
		layout += "-07:00"
	}
	return cast(d, d.Literal(t.Format(layout)), clock)
}

// clockFor returns the type in which times of a column of type t are compared.
func clockFor(t engine.Type) engine.Type {
	clock := engine.TimestampType()
	if t.Kind == engine.TimestampTZ {
		clock.Kind = engine.TimestampTZ
	}
	return clock
}

func cast(d engine.Dialect, value string, to engine.Type) string {
	return "cast(" + value + " as " + d.TypeName(to) + ")"
}
