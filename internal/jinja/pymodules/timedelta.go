package pymodules

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"asof/internal/jinja"
)

const (
	microsPerSecond = 1_000_000
	microsPerDay    = 86_400 * microsPerSecond
	maxMicros       = 1 << 62 // some 146,000 years; adding one to a date cannot overflow
)

type timedelta struct {
	jinja.Opaque
	micros int64
}

// amount is an argument that may be an integer or a float.
type amount float64

func (a *amount) Unpack(v starlark.Value) error {
	f, ok := starlark.AsFloat(v)
	if !ok {
		return fmt.Errorf("got %s, want a number", v.Type())
	}
	*a = amount(f)
	return nil
}

func newTimedelta(call jinja.Call) (starlark.Value, error) {
	var days, seconds, micros, millis, minutes, hours, weeks amount
	err := call.Unpack("days?", &days, "seconds?", &seconds, "microseconds?", &micros, "milliseconds?", &millis,
		"minutes?", &minutes, "hours?", &hours, "weeks?", &weeks)
	if err != nil {
		return nil, err
	}
	whole, fraction := math.Modf(float64((((weeks*7+days)*24+hours)*60+minutes)*60 + seconds))
	coarse, err := timedeltaOf(starlark.Float(whole * microsPerSecond))
	if err != nil {
		return nil, err
	}
	fine, err := timedeltaOf(starlark.Float(fraction*microsPerSecond + float64(millis*1000+micros)))
	if err != nil {
		return nil, err
	}
	return jinja.Arithmetic("+", coarse, fine)
}

// Timedelta returns some days and microseconds as a datetime.timedelta.
func Timedelta(days, micros int64) starlark.Value {
	return timedelta{micros: days*microsPerDay + micros}
}

func timedeltaOf(micros starlark.Value) (starlark.Value, error) {
	f, _ := starlark.AsFloat(micros)
	if !(math.Abs(f) < maxMicros) {
		return nil, errors.New("the timedelta is too large")
	}
	delta := timedelta{micros: int64(math.RoundToEven(f))}
	if exact, ok := micros.(starlark.Int); ok {
		delta.micros, _ = exact.Int64()
	}
	return delta, nil
}

func (d timedelta) withinDay() int64 { return (d.micros%microsPerDay + microsPerDay) % microsPerDay }
func (d timedelta) days() int64      { return (d.micros - d.withinDay()) / microsPerDay }

func (d timedelta) Type() string          { return "timedelta" }
func (d timedelta) Truth() starlark.Bool  { return d.micros != 0 }
func (d timedelta) Hash() (uint32, error) { return uint32(d.micros / microsPerSecond), nil }

func (d timedelta) Cmp(other starlark.Value, _ int) (int, error) {
	return cmp.Compare(d.micros, other.(timedelta).micros), nil
}

func (d timedelta) String() string {
	seconds := d.withinDay() / microsPerSecond
	clock := fmt.Sprintf("%d:%02d:%02d.%06d", seconds/3600, seconds/60%60, seconds%60, d.withinDay()%microsPerSecond)
	switch clock = strings.TrimSuffix(clock, ".000000"); d.days() {
	case 0:
		return clock
	case 1, -1:
		return fmt.Sprintf("%d day, %s", d.days(), clock)
	}
	return fmt.Sprintf("%d days, %s", d.days(), clock)
}

func (d timedelta) Repr() string {
	var parts []string
	for _, name := range []string{"days", "seconds", "microseconds"} {
		if value, _ := d.Attr(name); value.Truth() {
			parts = append(parts, name+"="+value.String())
		}
	}
	return "datetime.timedelta(" + cmp.Or(strings.Join(parts, ", "), "0") + ")"
}

func (d timedelta) Attr(name string) (starlark.Value, error) {
	switch name {
	case "days":
		return starlark.MakeInt64(d.days()), nil
	case "seconds":
		return starlark.MakeInt64(d.withinDay() / microsPerSecond), nil
	case "microseconds":
		return starlark.MakeInt64(d.withinDay() % microsPerSecond), nil
	case "total_seconds":
		return returning(starlark.Float(d.micros) / microsPerSecond).named(name), nil
	}
	return nil, nil
}

func (d timedelta) Unary(op syntax.Token) (starlark.Value, error) {
	if op == syntax.MINUS {
		d.micros = -d.micros
	}
	return d, nil
}

func (d timedelta) Binary(op syntax.Token, operand starlark.Value, side starlark.Side) (starlark.Value, error) {
	divides := op == syntax.SLASH || op == syntax.SLASHSLASH
	other, isDelta := operand.(timedelta)
	_, isNumber := starlark.AsFloat(operand)
	switch {
	case isDelta && (divides || op == syntax.PLUS || op == syntax.MINUS || op == syntax.PERCENT):
		operand = starlark.MakeInt64(other.micros)
	case isNumber && (op == syntax.STAR || divides && side == starlark.Left):
	default:
		return nil, nil
	}
	result, err := jinja.Arithmetic(op.String(), starlark.MakeInt64(d.micros), operand)
	if err != nil || isDelta && divides {
		return result, err
	}
	return timedeltaOf(result)
}
