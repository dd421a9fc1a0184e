package pymodules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"asof/internal/jinja"
)

// Date returns t's day as a datetime.date.
func Date(t time.Time) starlark.Value { return kindDate.of(t, nil) }

// Time returns t's clock as a datetime.time without a zone.
func Time(t time.Time) starlark.Value { return kindTime.of(t, nil) }

// NaiveDatetime returns t's day and clock as a datetime.datetime without a zone.
func NaiveDatetime(t time.Time) starlark.Value { return kindDatetime.of(t, nil) }

// Datetime returns t as a datetime.datetime with t's offset.
func Datetime(t time.Time) starlark.Value { return kindDatetime.of(t, zoneAt(t)) }

type kind string

const (
	kindDate     kind = "date"
	kindDatetime kind = "datetime"
	kindTime     kind = "time"

	lastYear = 9999
)

var errDateRange = errors.New("the date is outside the years 1 to 9999")

// moment is a date, a time or a datetime. Its offset is fixed, so arithmetic keeps it, as with pytz.
type moment struct {
	jinja.Opaque
	kind kind
	time time.Time
	zone *zone // nil if naive; time is then in UTC
}

// of keeps the fields of t that the kind has.
func (k kind) of(t time.Time, tz *zone) *moment {
	year, month, day := t.Date()
	location := time.UTC
	switch {
	case k == kindDate:
		return &moment{kind: k, time: time.Date(year, month, day, 0, 0, 0, 0, location)}
	case tz != nil:
		location = time.FixedZone(t.Zone())
	}
	if k == kindTime {
		year, month, day = 1900, 1, 1
	}
	fields := time.Date(year, month, day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond()/1000*1000, location)
	return &moment{kind: k, time: fields, zone: tz}
}

func (m *moment) checked() (starlark.Value, error) {
	if year := m.time.Year(); year < 1 || year > lastYear {
		return nil, errDateRange
	}
	return m, nil
}

// fieldNames and fields go together.
func fieldNames() []string {
	return []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}
}

func fields(t time.Time) [7]int {
	return [7]int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
}

// fieldRange tells which fields the kind has.
func (k kind) fieldRange() (from, to int) {
	switch k {
	case kindDate:
		return 0, 3
	case kindTime:
		return 3, 7
	}
	return 0, 7
}

// withFields is both the constructor and replace.
func (m *moment) withFields(call jinja.Call, needsDate bool) (starlark.Value, error) {
	f, tz := fields(m.time), optionalZone{m.zone}
	var pairs []any
	for i, to := m.kind.fieldRange(); i < to; i++ {
		name := fieldNames()[i]
		if !needsDate || i >= 3 {
			name += "?"
		}
		pairs = append(pairs, name, &f[i])
	}
	if err := call.Unpack(append(pairs, "tzinfo?", &tz)...); err != nil {
		return nil, err
	}
	location := m.time.Location()
	if tz.zone != m.zone {
		location = tz.orUTC()
	}
	t := time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, location)
	if fields(t) != f {
		return nil, fmt.Errorf("a field of this %s is out of range", m.kind)
	}
	return m.kind.of(t, tz.zone).checked()
}

func (m *moment) Type() string          { return string(m.kind) }
func (m *moment) String() string        { return m.isoFormat(" ", "auto") }
func (m *moment) Hash() (uint32, error) { return uint32(m.time.Unix()), nil }

func (m *moment) Repr() string {
	f := fields(m.time)
	from, to := m.kind.fieldRange()
	for to > 5 && f[to-1] == 0 {
		to--
	}
	arguments := strings.ReplaceAll(strings.Trim(fmt.Sprint(f[from:to]), "[]"), " ", ", ")
	if m.zone != nil {
		arguments += ", tzinfo=" + m.zone.Repr()
	}
	return fmt.Sprintf("datetime.%s(%s)", m.kind, arguments)
}

func (m *moment) isoFormat(separator, precision string) string {
	if precision == "auto" && m.time.Nanosecond() != 0 {
		precision = "microseconds"
	}
	layout := cmp.Or(map[string]string{
		"hours": "15", "minutes": "15:04", "milliseconds": "15:04:05.000", "microseconds": "15:04:05.000000",
	}[precision], time.TimeOnly)
	if m.zone != nil {
		layout += "-07:00"
	}
	switch m.kind {
	case kindDate:
		return m.time.Format(time.DateOnly)
	case kindTime:
		return m.time.Format(layout)
	}
	return m.time.Format(time.DateOnly) + separator + m.time.Format(layout)
}

// FormatSpec is strftime.
func (m *moment) FormatSpec(format string) string {
	if m.zone == nil {
		format = strings.NewReplacer("%%", "%%", "%z", "", "%Z", "").Replace(format)
	}
	return timefmt.Format(m.time, format)
}

func (m *moment) Attr(name string) (starlark.Value, error) {
	for i, to := m.kind.fieldRange(); i < to; i++ {
		if fieldNames()[i] == name {
			return starlark.MakeInt(fields(m.time)[i]), nil
		}
	}
	switch {
	case name != "tzinfo":
		return m.method(name).named(name), nil
	case m.zone == nil:
		return starlark.None, nil
	}
	return m.zone, nil
}

func (m *moment) method(name string) function {
	switch name {
	case "replace":
		return func(call jinja.Call) (starlark.Value, error) { return m.withFields(call, false) }
	case "strftime":
		return func(call jinja.Call) (starlark.Value, error) {
			var format string
			err := call.Unpack("format", &format)
			return starlark.String(m.FormatSpec(format)), err
		}
	case "isoformat":
		return func(call jinja.Call) (starlark.Value, error) {
			separator, precision := "T", "auto"
			err := call.Unpack("sep?", &separator, "timespec?", &precision)
			return starlark.String(m.isoFormat(separator, precision)), err
		}
	case "astimezone":
		return func(call jinja.Call) (starlark.Value, error) {
			tz := zoneAt(m.instant().Local())
			err := call.Unpack("tz??", &tz)
			return kindDatetime.of(m.instant().In(tz.location), tz), err
		}
	}
	if result := m.derived(name); result != nil {
		return returning(result)
	}
	return m.kind.classMethod(name)
}

// derived gives the result of a method without arguments.
func (m *moment) derived(name string) starlark.Value {
	weekday := (int(m.time.Weekday()) + 6) % 7
	switch name {
	case "date", "time":
		return kind(name).of(m.time, nil)
	case "weekday":
		return starlark.MakeInt(weekday)
	case "isoweekday":
		return starlark.MakeInt(weekday + 1)
	case "isocalendar":
		year, week := m.time.ISOWeek()
		return starlark.Tuple{starlark.MakeInt(year), starlark.MakeInt(week), starlark.MakeInt(weekday + 1)}
	case "toordinal":
		return starlark.MakeInt64((kindDate.of(m.time, nil).time.UnixMicro()-time.Time{}.UnixMicro())/microsPerDay + 1)
	case "timestamp":
		return starlark.Float(m.instant().UnixMicro()) / microsPerSecond
	case "ctime":
		return starlark.String(m.time.Format(time.ANSIC))
	case "utcoffset", "tzname":
		abbreviation, offset := m.time.Zone()
		if m.zone == nil {
			return starlark.None
		} else if name == "tzname" {
			return starlark.String(abbreviation)
		}
		return timedelta{micros: int64(offset) * microsPerSecond}
	}
	return nil
}

// instant takes a naive value for local time.
func (m *moment) instant() time.Time {
	if m.zone == nil {
		return m.wallClockIn(time.Local)
	}
	return m.time
}

func (m *moment) wallClockIn(location *time.Location) time.Time {
	t := m.time
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), location)
}

func (m *moment) checkComparable(other *moment) error {
	switch {
	case m.kind != other.kind:
		return fmt.Errorf("cannot mix a %s and a %s", m.kind, other.kind)
	case (m.zone == nil) != (other.zone == nil):
		return fmt.Errorf("cannot mix a %s that has a time zone and one that has none", m.kind)
	}
	return nil
}

func (m *moment) CompareSameType(op syntax.Token, v starlark.Value, _ int) (bool, error) {
	other, ok := v.(*moment)
	if !ok {
		return op == syntax.NEQ, nil
	}
	if err := m.checkComparable(other); err != nil {
		if op == syntax.EQL || op == syntax.NEQ {
			return op == syntax.NEQ, nil
		}
		return false, err
	}
	return starlark.Compare(op, starlark.MakeInt(m.time.Compare(other.time)), starlark.MakeInt(0))
}

func (m *moment) Binary(op syntax.Token, operand starlark.Value, side starlark.Side) (starlark.Value, error) {
	subtracts := op == syntax.MINUS && side == starlark.Left
	if m.kind == kindTime || op != syntax.PLUS && !subtracts {
		return nil, nil
	}
	switch operand := operand.(type) {
	case timedelta:
		shift := operand.micros
		if m.kind == kindDate {
			shift = operand.days() * microsPerDay
		}
		if subtracts {
			shift = -shift
		}
		return m.kind.of(time.UnixMicro(m.time.UnixMicro()+shift).In(m.time.Location()), m.zone).checked()
	case *moment:
		if subtracts {
			return timedelta{micros: m.time.UnixMicro() - operand.time.UnixMicro()}, m.checkComparable(operand)
		}
	}
	return nil, nil
}
