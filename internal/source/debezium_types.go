package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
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
		f.kinds[cmp.Or(map[bool]string{true: withItsScale}[len(kind) == 2 && kind["scale"] != nil && kind["value"] != nil], "JSON")] = true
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
		return of(map[bool]string{true: inBase64, false: asItIs}[s.Type == "bytes"], engine.Decimal, min(cmp.Or(digits, engine.MaxDigits), engine.MaxDigits), scale)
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

func (d *debezium) flagFor(name string) string {
	for _, other := range slices.Sorted(maps.Keys(d.Options.Encoded)) {
		if SameName(name, other) {
			return d.Options.Encoded[other]
		}
	}
	return ""
}

// signs counts the values of a field that look one way or another.
type signs struct {
	values, base64, padded, numbers, zoned int64
	// units counts those whose digits would be a time since 2001 in each unit.
	units   [3]int64
	longest int64
	example string
}

func (d *debezium) signsOf(ctx context.Context, f *field, limit int) (s signs, err error) {
	err = engine.Scan(ctx, d.session, render("debezium signs", map[string]any{"Cell": f.cell, "Rows": d.rows, "Limit": limit}),
		&s.values, &s.base64, &s.padded, &s.numbers, &s.zoned, &s.units[0], &s.units[1], &s.units[2], &s.longest, &s.example)
	return s, err
}

// unit is empty unless the values agree on one.
func (s signs) unit() string {
	for i, unit := range []string{inMillis, inMicros, inNanos} {
		if s.units[i] > 0 && s.units[i] == s.units[0]+s.units[1]+s.units[2] {
			return unit
		}
	}
	return ""
}

var (
	namedLikeTime = regexp.MustCompile(`(?i:(^|_)(at|time|ts|timestamp|datetime|date|created|updated|modified)$)|[a-z](At|Time|Date)$`)
	namedLikeDate = regexp.MustCompile(`(?i:(^|_)(date|on)$)|[a-z]Date$`)
)

// inferEncoding reads a field without a schema by the flags, by the column's type, or else as JSON has it.
func (d *debezium) inferEncoding(ctx context.Context, f *field, name string, wanted *engine.Type) (encoding, error) {
	as, kind := d.flagFor(name), engine.Other
	if wanted != nil {
		kind = wanted.Kind
	}
	isWhole, isText := f.holdsOnly("BIGINT"), f.holdsOnly("VARCHAR")
	var err error
	switch {
	case as != "":
	case isWhole && wanted != nil && (wanted.IsTime() || kind == engine.TimeOfDay), isText && wanted != nil && wanted.IsNumber():
		as, err = d.settleEncoding(ctx, f, name, *wanted)
	case wanted == nil && (isText || isWhole && (namedLikeTime.MatchString(name) || namedLikeDate.MatchString(name))):
		as, err = d.refuseToGuess(ctx, f, name)
	}
	switch typed := func(t engine.Type) (encoding, error) { return encoding{cmp.Or(as, asItIs), &t}, err }; {
	case err != nil, len(f.kinds) == 0:
		return encoding{as: asItIs}, err
	case f.holdsOnly(withItsScale):
		return encoding{as: withItsScale}, nil
	case as == inDays && isWhole:
		return typed(engine.Type{Kind: engine.Date})
	case isWhole && (as == inMillis || as == inMicros || as == inNanos):
		return typed(engine.Type{Kind: map[bool]engine.Kind{true: engine.TimeOfDay, false: engine.Timestamp}[kind == engine.TimeOfDay], Scale: 6})
	case as == zoned:
		return typed(engine.Type{Kind: engine.TimestampTZ, Scale: 6})
	case as == inBase64 && kind == engine.Decimal:
		return typed(*wanted)
	case as == inBase64 && kind != engine.Binary:
		return encoding{}, fmt.Errorf("column %q is a number in base64, which cannot be read without its scale; give that, as in --type %s", name, ShellWord(name+"=decimal(18,2)"))
	}
	as = asItIs
	switch typed := func(t engine.Type) (encoding, error) { return encoding{as, &t}, nil }; {
	case isText && kind == engine.Binary:
		return encoding{asBytes, wanted}, nil
	case isText && (wanted == nil || kind == engine.Text):
		return typed(engine.TextType())
	case isWhole && kind != engine.Decimal:
		return typed(engine.BigintType())
	case f.holdsOnly("BIGINT", "DOUBLE") && (wanted == nil || kind == engine.Float):
		return typed(*cmp.Or(wanted, &engine.Type{Kind: engine.Float, Size: 64}))
	case f.holdsOnly("BOOLEAN"):
		return typed(engine.Type{Kind: engine.Boolean})
	case f.holdsOnly("JSON"):
		return typed(engine.Type{Kind: engine.Nested})
	default:
		return encoding{as: asItIs}, nil
	}
}

// settleEncoding finds the one encoding under which a field's values can be of the column's type, and remembers it.
func (d *debezium) settleEncoding(ctx context.Context, f *field, name string, wanted engine.Type) (string, error) {
	s, err := d.signsOf(ctx, f, sampleRows)
	isSettled := s.unit() != "" || s.base64 < s.values && wanted.IsNumber() || s.longest < 9 && wanted.Kind == engine.Date
	if err == nil && !isSettled && s.values == sampleRows {
		s, err = d.signsOf(ctx, f, 0)
	}
	if err != nil || s.values == 0 {
		return asItIs, err
	}
	as, choices := s.unit(), "days, milliseconds, microseconds or nanoseconds"
	switch {
	case wanted.IsNumber() && s.base64 < s.values:
		return asItIs, nil
	case wanted.IsNumber():
		as, choices = map[bool]string{true: inBase64}[s.numbers < s.values], "base64 or plain"
	case wanted.Kind == engine.Date && s.longest < 9:
		return inDays, nil
	case wanted.Kind == engine.TimeOfDay:
		as = ""
	}
	if as == "" {
		return "", fmt.Errorf("the events have no schema, and %q in column %q can be read in several ways; say which with --encoded %s, where HOW is %s",
			s.example, name, ShellWord(name+"=HOW"), choices)
	}
	d.Options.Encoded = maps.Collect(maps.All(d.Options.Encoded))
	d.Options.Encoded[name] = as
	d.Notes = append(d.Notes, fmt.Sprintf("column %q is read as %s; if that is wrong, undo the run and give --encoded", name, as))
	return as, nil
}

// refuseToGuess keeps a new column that looks encoded from being stored as a number or a text.
func (d *debezium) refuseToGuess(ctx context.Context, f *field, name string) (string, error) {
	s, err := d.signsOf(ctx, f, sampleRows)
	var looks, as, otherwise string
	switch isText := f.holdsOnly("VARCHAR"); {
	case err != nil || s.values == 0:
	case isText && s.zoned == s.values:
		return zoned, nil
	case isText && s.base64 == s.values && s.padded > 0:
		looks, as, otherwise = "a decimal in base64", "decimal(18,2)", "text"
	case !isText && s.unit() != "":
		looks, as, otherwise = "a time", "timestamp", "integer"
	case !isText && s.longest < 6 && namedLikeDate.MatchString(name):
		looks, as, otherwise = "a date", "date", "integer"
	}
	if looks == "" {
		return "", err
	}
	return "", fmt.Errorf("the events have no schema, and %q in column %q looks like %s; give its type as the source has it, as in --type %s, or keep it as it is with --type %s",
		s.example, name, looks, ShellWord(name+"="+as), ShellWord(name+"="+otherwise))
}
