package snowflake

import (
	"fmt"
	"regexp"
	"strings"

	"asof/internal/engine"
)

// Name is this engine's type in a dbt profile.
const Name = "snowflake"

// dialect is the part of engine.Dialect that needs no session.
type dialect struct{ engine.Warehouse }

func (dialect) Name() string { return Name }

var plainName = regexp.MustCompile(`^[A-Za-z_][\w$]*$`)

// Fold leaves alone a name that needs quotes anyway.
func (dialect) Fold(name string) string {
	if plainName.MatchString(name) {
		return strings.ToUpper(name)
	}
	return name
}

var escapeText = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\x00`)

func (dialect) Literal(text string) string { return "'" + escapeText.Replace(text) + "'" }

func (dialect) QuickHash(text string) string { return "hash(" + text + ")" }

func (dialect) AddMicroseconds(timestamp string, _ engine.Type, count string) string {
	return "dateadd(microsecond, " + count + ", " + timestamp + ")"
}

// Convert relies on none of the session's parameters. Those stay as dbt would have them, since the source's query may depend on them.
func (s *session) Convert(value string, from, to engine.Type) string {
	isInstant := func(t engine.Type) bool { return t.Kind == engine.TimestampTZ }
	switch {
	case from.IsTime() && to.Kind == engine.Text, from.Kind == engine.TimeOfDay && to.Kind == engine.Text:
		return "replace(" + fullText(value, from) + ", '.000000000', '')" // so that midnight can be told from its text
	case from.Kind == engine.Nested && to.Kind == engine.Text:
		return "to_json(" + value + ")"
	case from.Kind == engine.Text && to.Kind == engine.Nested:
		value = "parse_json(" + value + ")"
	case from.IsTime() && to.IsTime() && isInstant(from) != isInstant(to):
		value = s.InZone(value, from, s.zone)
	}
	return "cast(" + value + " as " + s.TypeName(to) + ")"
}

// fullText has every digit, where a cast by default stops at the millisecond.
func fullText(time string, t engine.Type) string {
	return "to_varchar(" + time + ", '" + map[engine.Kind]string{
		engine.Date: "YYYY-MM-DD", engine.TimeOfDay: "HH24:MI:SS.FF9",
		engine.Timestamp: "YYYY-MM-DD HH24:MI:SS.FF9", engine.TimestampTZ: "YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM",
	}[t.Kind] + "')"
}

func (dialect) RoundsTimes() bool { return true }

// DistinctText is the cast that dbt's ids have, wherever that loses nothing.
func (d dialect) DistinctText(time string, t engine.Type) string {
	if !t.IsTime() {
		return "cast(" + time + " as VARCHAR)"
	}
	return render("distinct text", map[string]string{"Time": time, "Type": d.TypeName(t), "Full": fullText(time, t)})
}

func (d dialect) InZone(value string, t engine.Type, zone string) string {
	if t.Kind == engine.TimestampTZ {
		return "cast(convert_timezone(" + d.Literal(zone) + ", " + value + ") as TIMESTAMP_NTZ(9))"
	}
	inUTC := "convert_timezone(" + d.Literal(zone) + ", 'UTC', cast(" + value + " as TIMESTAMP_NTZ(9)))"
	return "cast(" + fullText(inUTC, engine.TimestampType()) + " || ' +00:00' as TIMESTAMP_TZ(9))"
}

func (dialect) Epoch(instant string) string {
	return "(date_part(epoch_microsecond, " + instant + ") / 1000000)"
}

func (dialect) BitOr(integer string) string { return "bitor_agg(" + integer + ")" }

func (dialect) Digest(values string) string { return "cast(sum(hash(" + values + ")) as varchar)" }

func (dialect) RowNumber() string { return "row_number() over (order by seq8())" }

func (dialect) Median(number string) string { return "median(" + number + ")" }

// Exact takes a text's collation away, under which 'a' may equal 'A'.
func (d dialect) Exact(value string, t engine.Type) string {
	if t.Kind == engine.Text {
		return d.Bytewise(value)
	}
	return value
}

func (dialect) Bytewise(text string) string { return "collate(" + text + ", '')" }

func (dialect) JoinOrBothNull(left, right string) string {
	return "equal_null(" + left + ", " + right + ")"
}

func (s *session) Sift(beside engine.Relation, purpose string, sieve engine.Sieve) (name, statements string) {
	name, createAs := s.Scratch(beside, purpose)
	return name, createAs + "\n" + engine.GroupByColumns(sieve)
}

const createSchema = "create schema if not exists "

// CreateSchema gives a statement that Exec sends only if the schema is missing.
func (s *session) CreateSchema(of engine.Relation) string {
	return createSchema + s.qualified(of).Beside("").SQL(s)
}

func (d dialect) AddFilledColumn(table, column string, t engine.Type, value string) string {
	return fmt.Sprintf("alter table %s add column %s %s default %s", table, column, d.TypeName(t), value)
}

// ChangeType gives a statement that Exec carries out by a rewrite where Snowflake cannot.
func (d dialect) ChangeType(table, column string, to engine.Type) string {
	return engine.SetDataType(table, column, d.TypeName(to))
}
