package pymodules

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // so that zones do not depend on the machine

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

// zone is a datetime.timezone or a pytz zone.
type zone struct {
	jinja.Opaque
	location *time.Location
}

func utc() *zone { return &zone{location: time.UTC} }

func fixedZone(seconds int) *zone {
	if seconds == 0 {
		return utc()
	}
	name := time.Time{}.In(time.FixedZone("", seconds)).Format("UTC-07:00")
	return &zone{location: time.FixedZone(name, seconds)}
}

func zoneAt(t time.Time) *zone {
	_, offset := t.Zone()
	return fixedZone(offset)
}

func timezoneMember(name string) starlark.Value {
	if name == "utc" {
		return utc()
	}
	return nil
}

func newTimezone(call jinja.Call) (starlark.Value, error) {
	var offset timedelta
	var name string
	if err := call.Unpack("offset", &offset, "name?", &name); err != nil {
		return nil, err
	}
	if max(offset.micros, -offset.micros) >= microsPerDay {
		return nil, errors.New("a time zone's offset must be less than a day")
	}
	seconds := int(offset.micros / microsPerSecond)
	if name != "" {
		return &zone{location: time.FixedZone(name, seconds)}, nil
	}
	return fixedZone(seconds), nil
}

func pytzMember(name string) starlark.Value {
	switch name {
	case "utc", "UTC":
		return utc()
	case "timezone":
		return jinja.NewFunction(name, loadZone)
	}
	return nil
}

func loadZone(call jinja.Call) (starlark.Value, error) {
	var name string
	if err := call.Unpack("zone", &name); err != nil {
		return nil, err
	}
	if strings.EqualFold(name, "UTC") {
		return utc(), nil
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil, fmt.Errorf("there is no time zone named '%s'", name)
	}
	return &zone{location: location}, nil
}

func (z *zone) orUTC() *time.Location {
	if z == nil {
		return time.UTC
	}
	return z.location
}

func (z *zone) Type() string   { return "tzinfo" }
func (z *zone) String() string { return z.location.String() }
func (z *zone) Repr() string   { return "<" + z.String() + ">" }

func (z *zone) Equal(v starlark.Value) bool {
	other, ok := v.(*zone)
	return ok && z.String() == other.String()
}

func (z *zone) Attr(name string) (starlark.Value, error) {
	switch name {
	case "zone":
		return starlark.String(z.String()), nil
	case "localize", "normalize":
		return jinja.NewFunction(name, z.place), nil
	}
	return nil, nil
}

// place is localize for a naive datetime, and normalize for an aware one.
func (z *zone) place(call jinja.Call) (starlark.Value, error) {
	var m *moment
	var daylight jinja.Flag
	if err := call.Unpack("dt", &m, "is_dst?", &daylight); err != nil {
		return nil, err
	}
	if (m.zone == nil) != (call.Name == "localize") {
		return nil, errors.New("localize takes a datetime without a time zone, and normalize one with")
	}
	if m.zone != nil {
		return kindDatetime.of(m.time.In(z.location), z), nil
	}
	// Where the clocks change, a reading is skipped or comes twice, and is_dst chooses the side.
	guess := m.wallClockIn(z.location)
	ambiguous, side := fields(guess) != fields(m.time), guess
	for _, shift := range []time.Duration{-time.Hour, time.Hour} {
		near := guess.Add(shift)
		if (ambiguous || fields(near) == fields(guess)) && near.IsDST() == bool(daylight) {
			side = near
		}
	}
	return kindDatetime.of(m.wallClockIn(time.FixedZone(side.Zone())), z), nil
}

// optionalZone is an argument where None means to have no zone.
type optionalZone struct{ *zone }

func (o *optionalZone) Unpack(v starlark.Value) error {
	var ok bool
	if o.zone, ok = v.(*zone); !ok && v != starlark.None {
		return fmt.Errorf("got %s, want a time zone", v.Type())
	}
	return nil
}
