package api

import (
	"cmp"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
	"asof/internal/jinja/pymodules"
)

// textSink fills a table from cells as Session.Stream spells them.
type textSink struct {
	table   *Table
	zone    *time.Location
	columns []engine.Column
}

func (s *textSink) Columns(columns []engine.Column) error {
	s.columns, s.table.Names = columns, engine.Names(columns)
	return nil
}

func (s *textSink) Row(cells []sql.NullString) error {
	row := make(starlark.Tuple, len(cells))
	for i, cell := range cells {
		if row[i] = starlark.None; cell.Valid {
			row[i] = cmp.Or[starlark.Value](s.read(cell.String, s.columns[i].Type), starlark.String(cell.String))
		}
	}
	s.table.Rows = append(s.table.Rows, row)
	return nil
}

// read returns nil for a cell that stays text.
func (s *textSink) read(text string, t engine.Type) starlark.Value {
	moment := func(as func(time.Time) starlark.Value, layouts ...string) starlark.Value {
		for _, layout := range layouts {
			if read, err := time.Parse(layout, text); err == nil {
				return as(read)
			}
		}
		return nil
	}
	switch t.Kind {
	case engine.Boolean:
		return starlark.Bool(text == "true")
	case engine.Integer:
		return starlark.MakeInt(atoi(text))
	case engine.Float:
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return jinja.Decimal(text, 0)
	case engine.Decimal:
		return jinja.Decimal(text, 0)
	case engine.Date:
		return moment(pymodules.Date, time.DateOnly)
	case engine.Timestamp:
		return moment(pymodules.NaiveDatetime, time.DateTime)
	case engine.TimestampTZ:
		inZone := func(at time.Time) starlark.Value { return pymodules.Datetime(at.In(s.zone)) }
		return moment(inZone, time.DateTime+"Z07", time.DateTime+"Z07:00", time.DateTime+"Z07:00:00")
	case engine.Nested:
		return respelledJSON(text)
	}
	if strings.HasPrefix(strings.ToLower(t.Name), "interval") {
		return readInterval(text)
	}
	return nil
}

// respelledJSON keeps lists and objects as text, spaced as Python spaces them.
func respelledJSON(text string) starlark.Value {
	value, err := fromJSON(starlark.String(text))
	if err != nil {
		return nil
	}
	if kind := value.Type(); kind != "list" && kind != "dict" {
		return value
	}
	if text, err = jinja.JSON(value, false); err != nil {
		return nil
	}
	return starlark.String(text)
}

// readInterval reads the likes of "1 year 2 mons 3 days -04:05:06.5". A year has 365 days and a month 30, as in dbt.
func readInterval(text string) starlark.Value {
	var days, micros int64
	words := strings.Fields(text)
	for ; len(words) >= 2; words = words[2:] {
		days += int64(atoi(words[0])) * map[byte]int64{'y': 365, 'm': 30, 'd': 1}[words[1][0]]
	}
	if len(words) == 1 {
		clock, err := time.ParseDuration(strings.Replace(strings.Replace(words[0], ":", "h", 1), ":", "m", 1) + "s")
		if err != nil {
			return nil
		}
		micros = clock.Microseconds()
	}
	return pymodules.Timedelta(days, micros)
}

// atoi gives zero for no number.
func atoi(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}
