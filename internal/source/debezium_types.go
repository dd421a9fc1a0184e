package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"asof/internal/engine"
)

// The ways in which Debezium encodes a value. Only the schema tells the last three.
const (
	asItIs       = "plain"
	inDays       = "days"
	inMillis     = "milliseconds"
	inMicros     = "microseconds"
	inNanos      = "nanoseconds"
	inBase64     = "base64"
	withItsScale = "scale and value"
	zoned        = "zoned"
	asBytes      = "bytes"
)

// Encodings lists what EventOptions.Encoded can say of a column.
func Encodings() []string { return []string{inDays, inMillis, inMicros, inNanos, inBase64, asItIs} }

// field is a key of the events' rows.
type field struct {
	key string
	// cell reads its value as text.
	cell string
	// kinds has the kinds of JSON value that it holds.
	kinds   map[string]bool
	schemas []fieldSchema
}

func (f *field) see(kind any) {
	switch kind := kind.(type) {
	case string:
		f.kinds[strings.TrimPrefix(kind, "U")] = kind != "NULL"
	case map[string]any:
		if len(kind) == 2 && kind["scale"] != nil && kind["value"] != nil {
			f.kinds[withItsScale] = true
		} else {
			f.kinds["JSON"] = true
		}
	default:
		f.kinds["JSON"] = true
	}
	delete(f.kinds, "NULL")
}

// holdsOnly is false for a field that has had no value.
func (f *field) holdsOnly(kinds ...string) bool {
	return len(f.kinds) > 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(f.kinds)), func(kind string) bool { return !slices.Contains(kinds, kind) })
}

// fieldSchema is a field as Kafka Connect describes it.
type fieldSchema struct {
	Field, Type, Name string
	Parameters        map[string]any
	// id tells the events that have this schema.
	id string
}

// encoding is how a field's text becomes a value. Without a type, it is typed as a file's cells are.
type encoding struct {
	as string
	t  *engine.Type
}

func (s fieldSchema) encoding() encoding {
	of := func(as string, kind engine.Kind, size, scale int) encoding {
		return encoding{as, &engine.Type{Kind: kind, Size: size, Scale: scale}}
	}
	unit := map[string]string{"Micro": inMicros, "Nano": inNanos}
	switch name := s.Name[strings.LastIndex(s.Name, ".")+1:]; name {
	case "Date":
		return of(inDays, engine.Date, 0, 0)
	case "Timestamp", "MicroTimestamp", "NanoTimestamp":
		return of(cmp.Or(unit[strings.TrimSuffix(name, "Timestamp")], inMillis), engine.Timestamp, 0, 6)
	case "Time", "MicroTime", "NanoTime":
		return of(cmp.Or(unit[strings.TrimSuffix(name, "Time")], inMillis), engine.TimeOfDay, 0, 6)
	case "ZonedTimestamp":
		return of(zoned, engine.TimestampTZ, 0, 6)
	case "IsoTimestamp":
		return of(zoned, engine.Timestamp, 0, 6)
	case "IsoDate":
		return of(asItIs, engine.Date, 0, 0)
	case "Decimal":
		scale, _ := strconv.Atoi(fmt.Sprint(s.Parameters["scale"]))
		digits, _ := strconv.Atoi(fmt.Sprint(s.Parameters["connect.decimal.precision"]))
		as := asItIs
		if s.Type == "bytes" {
			as = inBase64
		}
		return of(as, engine.Decimal, min(cmp.Or(digits, engine.MaxDigits), engine.MaxDigits), scale)
	case "VariableScaleDecimal":
		return encoding{as: withItsScale}
	case "Uuid":
		return of(asItIs, engine.UUID, 0, 0)
	case "Json":
		return of(asItIs, engine.Nested, 0, 0)
	}
	switch s.Type {
	case "int8", "int16", "int32", "int64":
		bits, _ := strconv.Atoi(s.Type[len("int"):])
		return of(asItIs, engine.Integer, max(bits, 16), 0)
	case "float", "float32":
		return of(asItIs, engine.Float, 32, 0)
	case "double", "float64":
		return of(asItIs, engine.Float, 64, 0)
	case "boolean":
		return of(asItIs, engine.Boolean, 0, 0)
	case "bytes":
		return of(asBytes, engine.Binary, 0, 0)
	case "string":
		return of(asItIs, engine.Text, 0, 0)
	default:
		return of(asItIs, engine.Nested, 0, 0)
	}
}

// decode gives a field's column its cell and type. A schema may change within the events.
func (d *debezium) decode(ctx context.Context, f *field, c *column) error {
	wanted := d.typeOf(c.name)
	var encodings []encoding
	for _, schema := range f.schemas {
		encodings = append(encodings, schema.encoding())
	}
	if encodings == nil || d.flagFor(c.name) != "" && !slices.ContainsFunc(encodings, func(e encoding) bool { return e.as != asItIs }) {
		e, err := d.inferEncoding(ctx, f, c.name, wanted)
		if err != nil {
			return err
		}
		encodings = []encoding{e}
	}
	last := encodings[len(encodings)-1]
	c.cell, c.native = d.decoded(f, last, wanted)
	var others string
	for i, e := range encodings {
		if cell, _ := d.decoded(f, e, wanted); cell != c.cell {
			others += " when " + f.schemas[i].id + " then " + d.cast(cell, engine.TextType())
		}
	}
	if others != "" {
		for _, e := range encodings {
			c.native = commonOf(c.native, e.t)
		}
		if c.cell = "case schema_id" + others + " else " + d.cast(c.cell, engine.TextType()) + " end"; c.native != nil {
			c.native = new(d.session.ParseType(d.session.TypeName(*c.native)))
			c.cell = d.cast(c.cell, *c.native)
		}
	}
	if c.cell != f.cell {
		name := c.name
		d.faults = append(d.faults, fault{when: f.cell + " is not null and try(" + c.cell + ") is null", value: f.cell, showsItself: true, says: func(value string) string {
			if last.as == asItIs || last.as == zoned {
				return fmt.Sprintf("%.80q in column %q is not of its type, %s; give it a wider one with --type, or make it text (%s)",
					value, name, strings.ToLower(d.session.TypeName(*cmp.Or(last.t, new(engine.TextType())))), textFlag(name))
			}
			return fmt.Sprintf("%.80q in column %q cannot be read as %s", value, name, last.as)
		}})
	}
	return nil
}

func commonOf(a, b *engine.Type) *engine.Type {
	if a == nil || b == nil {
		return nil
	}
	if common, ok := engine.Common(*a, *b); ok {
		return &common
	}
	return nil
}

func (d *debezium) decoded(f *field, e encoding, wanted *engine.Type) (cell string, t *engine.Type) {
	data := map[string]any{
		"Cell": f.cell, "As": e.as, "IsTimeOfDay": e.t != nil && e.t.Kind == engine.TimeOfDay,
		"Unit": map[string]string{inMillis: "* 1000", inMicros: "* 1", inNanos: "// 1000"}[e.as],
	}
	switch {
	case e.as == withItsScale:
		data["As"], data["Cell"], data["Scale"] = inBase64, "("+f.cell+" ->> 'value')", "cast("+f.cell+" ->> 'scale' as integer)"
	case e.as == inBase64 && f.holdsOnly("BIGINT", "DOUBLE"): // Kafka Connect's decimal.format is NUMERIC
		data["As"] = asItIs
	case e.as == inBase64:
		data["Scale"] = e.t.Scale
	}
	cell = render("decoded", data)
	if e.t == nil || e.t.Kind == engine.Decimal && (e.t.Scale < 0 || e.t.Scale > e.t.Size) {
		return cell, nil
	}
	t = new(*e.t)
	switch {
	case t.Kind == engine.Text, wanted != nil && wanted.Kind == engine.Text && e.as == asItIs:
		return cell, new(d.session.ParseType(d.session.TypeName(engine.TextType())))
	case t.Kind == engine.TimestampTZ && wanted != nil && wanted.Kind != t.Kind:
		t.Kind = engine.Timestamp
	case t.Kind == engine.TimestampTZ:
		cell = f.cell
	}
	t = new(d.session.ParseType(d.session.TypeName(*t)))
	return d.cast(cell, *t), t
}
