package history

import (
	"strings"
	"time"

	"asof/internal/engine"
)

// Validity holds the SQL that reads when a row of a history holds. Writers and
// readers share it, so that they agree on what is open. It calls the history t.
type Validity struct {
	// Clock is the type of From and To, whatever the stored columns have.
	Clock engine.Type
	From  string
	// To is NULL for an open version.
	To     string
	IsOpen string
	// IsMarker holds for a row that records a delete.
	IsMarker string

	dialect engine.Dialect
}

// Validity fails if the table lacks the meta columns that the settings name.
func (t *Table) Validity(s Settings) (Validity, error) {
	var missing []string
	for _, name := range []string{s.Meta.ID, s.Meta.UpdatedAt, s.Meta.ValidFrom, s.Meta.ValidTo} {
		if _, ok := t.Column(name); !ok {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return Validity{}, refuse("%s exists but is not a snapshot table: it has no %s. Choose another name, "+
			"or name its meta columns in snapshot_meta_column_names", t.Relation, strings.Join(missing, ", "))
	}
	from, _ := t.Column(s.Meta.ValidFrom)
	v := Validity{Clock: clockFor(from.Type), IsMarker: "false", dialect: t.session}
	v.From = t.readAs(s.Meta.ValidFrom, v.Clock)
	v.To = t.readAs(s.Meta.ValidTo, v.Clock)
	if s.OpenEnd != "" {
		v.To = "nullif(" + v.To + ", " + cast(t.session, enclose(s.OpenEnd), v.Clock) + ")"
	}
	v.IsOpen = v.To + " is null"
	if _, ok := t.Column(s.Meta.IsDeleted); ok {
		v.IsMarker = marks(t.readAs(s.Meta.IsDeleted, engine.TextType()))
	}
	return v, nil
}

func marks(isDeleted string) string { return "coalesce(" + isDeleted + " in ('True', 'true'), false)" }

// At returns the condition that a row is valid at a time in the table's zone.
func (v Validity) At(t time.Time) string {
	at := timeLiteral(v.dialect, t, v.Clock)
	return "(" + v.From + " <= " + at + " and (" + v.IsOpen + " or " + v.To + " > " + at + "))"
}

// OnTheWall reads a time of the clock's type as the session's zone shows it.
func (v Validity) OnTheWall(time string) string {
	return v.dialect.Convert(time, v.Clock, engine.TimestampType())
}

// readAs returns a stored column as a value of type as.
func (t *Table) readAs(name string, as engine.Type) string {
	column, _ := t.Column(name)
	return convert(t.session, "t."+t.session.Quote(column.Name), column.Type, as)
}

func convert(d engine.Dialect, value string, from, to engine.Type) string {
	if d.TypeName(from) == d.TypeName(to) {
		return value
	}
	return d.Convert(value, from, to)
}

// enclose makes a user's expression one operand, even if it ends in a comment.
func enclose(expression string) string {
	if strings.Contains(expression, "--") {
		expression += "\n"
	}
	return "(" + expression + ")"
}
