package trino

import (
	"fmt"
	"strings"

	"asof/internal/engine"
)

// Name is this engine's type in a dbt profile.
const Name = "trino"

// dialect is the part of engine.Dialect that needs no session.
type dialect struct{ engine.Warehouse }

func (dialect) Name() string { return Name }

func (dialect) Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (dialect) MD5(text string) string { return "lower(to_hex(md5(to_utf8(" + text + "))))" }

func (dialect) AddMicroseconds(timestamp string, t engine.Type, count string) string {
	if t.Kind != engine.TimestampTZ {
		return render("add microseconds", map[string]string{"Time": timestamp, "Count": count})
	}
	return "with_timezone(" + render("add microseconds", map[string]string{"Time": inUTC(timestamp), "Count": count}) + ", 'UTC')"
}

func inUTC(instant string) string { return "at_timezone(" + instant + ", 'UTC')" }

// Convert reads an instant on the session's clock. A cast would take the zone that the value carries.
func (d dialect) Convert(value string, from, to engine.Type) string {
	switch {
	case from.Kind == engine.TimestampTZ && to.Kind != engine.TimestampTZ:
		value = "at_timezone(" + value + ", current_timezone())"
	case from.Kind == engine.Nested && to.Kind == engine.Text:
		return "json_format(cast(" + value + " as json))"
	}
	return "cast(" + value + " as " + d.TypeName(to) + ")"
}

func (d dialect) InZone(value string, t engine.Type, zone string) string {
	if t.Kind == engine.TimestampTZ {
		return "cast(at_timezone(" + value + ", " + d.Literal(zone) + ") as timestamp(6))"
	}
	return "with_timezone(" + value + ", " + d.Literal(zone) + ")"
}

func (dialect) Epoch(instant string) string { return "to_unixtime(" + instant + ")" }

func (dialect) Median(number string) string { return render("median", number) }

// Exact gives equal instants equal text, and a value a type that a scratch table can hold.
func (d dialect) Exact(value string, t engine.Type) string {
	if stored, ok := d.Storable(t); ok && d.TypeName(stored) != d.TypeName(t) {
		value = d.Convert(value, t, stored)
	}
	if t.Kind == engine.TimestampTZ {
		return inUTC(value)
	}
	return value
}

// AsKey turns NaN away, which equals nothing here and so would be a new key in every run.
func (d dialect) AsKey(value string, t engine.Type) (_ string, isFit bool) {
	if t.Kind == engine.Float {
		const refusal = "a key is NaN, which Trino cannot match with itself; leave that row out, or cast the key to varchar"
		value = fmt.Sprintf("if(is_nan(%s), fail(%s), %[1]s)", value, d.Literal(refusal))
	}
	return value, t.Kind != engine.Binary && t.Kind != engine.Nested
}

func (dialect) Bytewise(text string) string { return text }

func (dialect) BitOr(integer string) string { return "bitwise_or_agg(" + integer + ")" }

func (dialect) Digest(values string) string { return "to_hex(checksum(row(" + values + ")))" }

// JoinOrBothNull goes by text, since IS NOT DISTINCT FROM would compare each row with every other.
func (dialect) JoinOrBothNull(left, right string) string {
	return fmt.Sprintf("coalesce('=' || cast(%s as varchar), '') = coalesce('=' || cast(%s as varchar), '')", left, right)
}

func (s *session) Sift(beside engine.Relation, purpose string, sieve engine.Sieve) (name, statements string) {
	name, createAs := s.Scratch(beside, purpose)
	unpacked := make([]string, len(sieve.Columns))
	for i, column := range sieve.Columns {
		unpacked[i] = fmt.Sprintf("kept[1][%d] as %s", i+1, column)
	}
	return name, createAs + "\n" + render("sift", map[string]any{"Sieve": sieve, "Unpacked": unpacked})
}

func (s *session) CreateSchema(of engine.Relation) string {
	return "create schema if not exists " + s.qualified(of).Beside("").SQL(s)
}

func (d dialect) AddFilledColumn(table, column string, t engine.Type, value string) string {
	return fmt.Sprintf("alter table %s add column %s %s;\nupdate %[1]s set %[2]s = %[4]s", table, column, d.TypeName(t), value)
}

// ChangeType gives a statement that Exec carries out by a rewrite where Iceberg cannot.
func (d dialect) ChangeType(table, column string, to engine.Type) string {
	return engine.SetDataType(table, column, d.TypeName(to))
}

// Apply is one statement, which fails if anything else has written to the history since Begin.
func (s *session) Apply(set engine.ChangeSet) []engine.Statement {
	if set.Closed+set.Opened == 0 {
		return nil
	}
	return []engine.Statement{{
		Purpose: "close the versions that ended and open the new ones", Rows: set.Closed + set.Opened,
		SQL: render("apply", map[string]any{"Set": set, "Guard": s.run.guard()}),
	}}
}
