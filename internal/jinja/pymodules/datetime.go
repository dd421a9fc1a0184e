package pymodules

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

func datetimeMember(name string) starlark.Value {
	switch k := kind(name); k {
	case kindDate, kindDatetime, kindTime:
		return &class{module{name: name, member: k.classMember}, func(call jinja.Call) (starlark.Value, error) {
			return k.of(time.Time{}, nil).withFields(call, k != kindTime)
		}}
	case "timedelta":
		return &class{module{name: name, member: func(string) starlark.Value { return nil }}, newTimedelta}
	case "timezone":
		return &class{module{name: name, member: timezoneMember}, newTimezone}
	}
	return nil
}

func (k kind) classMember(name string) starlark.Value {
	switch name {
	case "min":
		return k.of(time.Time{}, nil)
	case "max":
		return k.of(time.Date(lastYear, 12, 31, 23, 59, 59, 999_999_000, time.UTC), nil)
	}
	return k.classMethod(name).named(name)
}

func (k kind) classMethod(name string) function {
	switch name {
	case "now", "today", "utcnow":
		return func(call jinja.Call) (starlark.Value, error) {
			var tz *zone
			err := call.Unpack("tz??", &tz)
			return k.atInstant(call, time.Now(), tz), err
		}
	case "fromtimestamp", "utcfromtimestamp":
		return k.fromTimestamp
	case "fromordinal":
		return func(call jinja.Call) (starlark.Value, error) {
			var ordinal int32
			if err := call.Unpack("ordinal", &ordinal); err != nil {
				return nil, err
			}
			return k.of(time.Time{}.AddDate(0, 0, int(ordinal)-1), nil).checked()
		}
	case "fromisoformat":
		return k.fromISOFormat
	case "strptime":
		return k.strptime
	case "combine":
		return combine
	case "strftime", "isoformat", "date": // methods that templates also call on the class, with the value first
		return func(call jinja.Call) (starlark.Value, error) {
			var m *moment
			if err := starlark.UnpackPositionalArgs(name, call.Args[:min(1, len(call.Args))], nil, 1, &m); err != nil {
				return nil, err
			}
			call.Args = call.Args[1:]
			return m.method(name)(call)
		}
	}
	return nil
}

// atInstant is aware if there is a zone. Otherwise it shows the local clock, or UTC for the methods named so.
func (k kind) atInstant(call jinja.Call, instant time.Time, tz *zone) *moment {
	switch {
	case tz != nil:
		instant = instant.In(tz.location)
	case strings.HasPrefix(call.Name, "utc"):
		instant = instant.UTC()
	}
	return k.of(instant, tz)
}

func (k kind) fromTimestamp(call jinja.Call) (starlark.Value, error) {
	var seconds amount
	var tz *zone
	if err := call.Unpack("timestamp", &seconds, "tz??", &tz); err != nil {
		return nil, err
	}
	if !(math.Abs(float64(seconds)) < 1e12) {
		return nil, errDateRange
	}
	return k.atInstant(call, time.UnixMicro(int64(math.RoundToEven(float64(seconds)*1e6))), tz).checked()
}

func combine(call jinja.Call) (starlark.Value, error) {
	var day, clock *moment
	var tz *zone
	if err := call.Unpack("date", &day, "time", &clock, "tzinfo??", &tz); err != nil {
		return nil, err
	}
	if tz == nil {
		tz = clock.zone
	}
	d, c := day.time, clock.time
	return kindDatetime.of(time.Date(d.Year(), d.Month(), d.Day(), c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), tz.orUTC()), tz), nil
}

func (k kind) strptime(call jinja.Call) (starlark.Value, error) {
	var text, format string
	if err := call.Unpack("string", &text, "format", &format); err != nil {
		return nil, err
	}
	parsed, err := timefmt.Parse(text, format)
	if err != nil || overflowsMonth(parsed, text, format) {
		return nil, fmt.Errorf("time data '%s' does not match format '%s'", text, format)
	}
	if strings.Contains(format, "%z") {
		return k.of(parsed, zoneAt(parsed)).checked()
	}
	return k.of(parsed, nil).checked()
}

// overflowsMonth notices a day such as 30 February, which the parser would carry into March.
func overflowsMonth(parsed time.Time, text, format string) bool {
	if parsed.Day() > 3 || !strings.Contains(format, "%d") {
		return false
	}
	dayAsSecond, err := timefmt.Parse(text, strings.NewReplacer("%%", "%%", "%d", "%S", "%S", "%M").Replace(format))
	return err == nil && dayAsSecond.Second() != parsed.Day()
}

func (k kind) fromISOFormat(call jinja.Call) (starlark.Value, error) {
	var text string
	if err := call.Unpack("string", &text); err != nil {
		return nil, err
	}
	full := text
	if k == kindTime {
		full = "0001-01-01T" + text
	}
	parts := isoPattern().FindStringSubmatch(full)
	if parts != nil && (k != kindDate || parts[4] == "") {
		clock := parts[4] + parts[5] + parts[6]
		offset := strings.ReplaceAll(strings.TrimPrefix(parts[8], "Z"), ":", "")
		normal := parts[1] + parts[2] + parts[3] + clock + "000000"[len(clock):] + parts[7] + offset + "+0000"[len(offset):]
		if parsed, err := time.Parse("20060102150405-0700", normal); err == nil {
			if parts[8] == "" {
				return k.of(parsed, nil).checked()
			}
			return k.of(parsed, zoneAt(parsed)).checked()
		}
	}
	return nil, fmt.Errorf("'%s' is not a %s in ISO format", text, k)
}

// isoPattern is compiled at each use, which is rare, rather than at start-up.
func isoPattern() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)(?:.(\d\d)(?::?(\d\d)(?::?(\d\d)([.,]\d+)?)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$`)
}
