package history

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"asof/internal/engine"
)

// makePlan reads the settings against the source and the stored table.
func (r *recorder) makePlan(ctx context.Context) error {
	s := r.Settings
	p := &plan{
		Dialect: r.session, Strategy: s.Strategy, Deletes: s.Deletes, Ignore: len(s.Ignore)+len(s.Columns) > 0,
		Partial: r.Partial, Corrects: r.replaces(), IsDated: s.UpdatedAt != "", CarriesClosedID: s.Deletes == NewRecord || s.CurrentTable != "",
		Source: r.Source.Query, History: r.table.SQL(r.session), Exists: r.table.Exists(),
	}
	r.plan = p

	incoming, err := r.session.Describe(ctx, p.Source)
	if err != nil {
		return fmt.Errorf("cannot read the source: %w", err)
	}
	r.Source.NowText = spelledAs(engine.Names(incoming), r.Source.NowText)
	extra := slices.Collect(maps.Values(r.Source.NowText))
	incoming = slices.DeleteFunc(incoming, func(c engine.Column) bool { return slices.Contains(extra, c.Name) })
	if p.Columns, err = r.matchColumns(ctx, incoming); err != nil {
		return err
	}
	p.Own = ownPrefix(incoming)
	resolve := func(setting, text string) (Term, error) {
		return ResolveTerm(ctx, r.session, p.Source, incoming, setting, text)
	}
	keyColumns, err := r.planKey(resolve)
	if err != nil {
		return err
	}
	if err := r.planUpdatedAt(resolve); err != nil {
		return err
	}
	if err := r.planStoredSide(); err != nil {
		return err
	}
	unversioned, err := r.planColumnTypes(engine.Names(incoming), keyColumns)
	if err != nil {
		return err
	}
	if err := r.planChecks(resolve, engine.Names(incoming), append(keyColumns, unversioned...)); err != nil {
		return err
	}
	if r.isLate() {
		r.compareAtRunTime()
	}
	return r.planTimes()
}

// spelledAs gives the keys of a map the letter case of names, which an engine may have folded.
func spelledAs(names []string, given map[string]string) map[string]string {
	spell := func(name string) string {
		if i := engine.IndexOfName(names, name); i >= 0 {
			return names[i]
		}
		return name
	}
	spelt := map[string]string{}
	for key, value := range given {
		spelt[spell(key)] = spell(value)
	}
	return spelt
}

// ownPrefix begins the name of none of these columns.
func ownPrefix(columns []engine.Column) string {
	own := "asof_"
	for slices.ContainsFunc(columns, func(c engine.Column) bool { return strings.HasPrefix(strings.ToLower(c.Name), own) }) {
		own += "_"
	}
	return own
}

type resolver func(setting, text string) (Term, error)

func (r *recorder) planKey(resolve resolver) (keyColumns []int, err error) {
	p := r.plan
	for i, text := range r.Settings.Key {
		term, err := resolve("the key", text)
		if err != nil {
			return nil, err
		}
		if term.Column >= 0 {
			if p.Exists && p.Columns[term.Column].isNew {
				return nil, refuse("the key names %q, which the stored history does not have, so no version could be matched", text)
			}
			term.Type = p.Columns[term.Column].Type
			keyColumns = append(keyColumns, term.Column)
		}
		part := value{Alias: fmt.Sprint("k", i+1), Stored: p.Exact(term.SQL, term.Type), term: term}
		if part.Indexed = part.Stored; term.Column >= 0 {
			part.Indexed = p.Exact(p.Columns[term.Column].StoredName, term.Type)
		}
		if part.Incoming = part.Stored; term.Column >= 0 && p.Columns[term.Column].AsBefore != "" {
			part.Incoming, p.Columns[term.Column].respelledKey = p.spelledAsBefore(p.Columns[term.Column]), part.Alias
		}
		var isFit bool
		if part.Incoming, isFit = engine.AsKey(r.session, part.Incoming, term.Type); !isFit {
			return nil, refuse("the key names %q, which is %s, and this engine cannot spell that in a version id; make it text in the source", text, p.TypeName(term.Type))
		}
		p.Keys = append(p.Keys, part)
	}
	return keyColumns, nil
}

func (r *recorder) planUpdatedAt(resolve resolver) (err error) {
	p := r.plan
	p.updatedAt = Term{SQL: cast(p, "null", engine.TimestampType()), Type: engine.TimestampType(), Column: -1}
	if r.Settings.UpdatedAt == "" {
		return nil
	}
	if p.updatedAt, err = resolve("updated_at", r.Settings.UpdatedAt); err != nil {
		return err
	}
	if p.updatedAt.Column >= 0 {
		p.updatedAt.Type = p.Columns[p.updatedAt.Column].Type
	}
	if t := p.updatedAt.Type; !t.IsTime() && t.Kind != engine.Text {
		return refuse("updated_at names %q, which is %s and not a date or a timestamp", p.updatedAt.Text, p.TypeName(t))
	}
	return nil
}

// planChecks lists what is compared. The timestamp strategy uses the list only together with ignore or columns.
func (r *recorder) planChecks(resolve resolver, names []string, unchecked []int) error {
	p, s := r.plan, r.Settings
	for _, text := range s.Ignore {
		i := findColumn(names, text)
		if i < 0 {
			return noSuchColumn("ignore (--ignore; give it again to replace the list)", text, names)
		}
		unchecked = append(unchecked, i)
	}
	if p.updatedAt.Column >= 0 && (p.Ignore || s.IgnoreUpdatedAt) {
		unchecked = append(unchecked, p.updatedAt.Column)
	}
	checked := s.Check
	if len(checked) == 0 || s.Strategy == Timestamp {
		checked = names
	}
	for i, c := range p.Columns {
		if c.scd == Type6 && !slices.ContainsFunc(checked, func(text string) bool { return findColumn(names, text) == i }) {
			checked = append(slices.Clip(checked), names[i])
		}
	}
	for _, text := range checked {
		term, err := resolve("check_cols (--check)", text)
		if err != nil {
			return err
		}
		if !slices.Contains(unchecked, term.Column) {
			p.addCheck(term)
		}
	}
	return nil
}

func (p *plan) addCheck(term Term) {
	computed := value{Alias: fmt.Sprint("x", len(p.Checks)+1)}
	if term.Column < 0 {
		computed.Incoming = p.Exact(term.SQL, term.Type)
		computed.Stored = computed.Incoming
		p.Checks = append(p.Checks, computed)
		return
	}
	c := &p.Columns[term.Column]
	p.ChecksNewColumn = p.ChecksNewColumn || c.isNew
	if c.AsBefore == "" {
		p.Checks = append(p.Checks, value{Alias: c.Alias})
		return
	}
	computed.Incoming, computed.Stored = p.spelledAsBefore(*c), c.Name
	c.respelledBy = computed.Alias
	p.Checks = append(p.Checks, computed)
}

// spelledAsBefore reads a column that becomes text in this run. A 10 in the source is still the 10.00 that was stored.
func (p *plan) spelledAsBefore(c column) string {
	return "coalesce(" + p.Convert(c.AsBefore, c.stored.Type, engine.TextType()) + ", " + c.Name + ")"
}

func (r *recorder) planStoredSide() (err error) {
	p, t, meta := r.plan, r.table, r.Settings.Meta
	if !p.Exists {
		p.clock, p.MayKeepDates = clockFor(p.updatedAt.Type), p.updatedAt.Type.Kind == engine.Date
		return nil
	}
	if p.Validity, err = t.Validity(r.Settings); err != nil {
		return err
	}
	p.clock = p.Validity.Clock
	_, p.HasMarkers = t.Column(meta.IsDeleted)
	p.MayKeepDates = len(r.coarseMetaColumns()) > 0
	p.StoredID = t.readAs(meta.ID, engine.TextType())
	p.StoredUpdatedAt = t.readAs(meta.UpdatedAt, p.clock)
	p.IsCurrent = p.Validity.IsOpen

	// A change of a column's type, of either kind, may rewrite the table, which moves its rows.
	mayRewrite := p.MayKeepDates || slices.ContainsFunc(p.Columns, func(c column) bool {
		return c.changesType() || r.Settings.typeOf(c.stored.Name) != r.formerType(c) && t.Last != nil || r.AllowOverwrite
	})
	if p.StoredRow = p.RowID(t.entry, t.Columns); p.StoredRow != "" && !mayRewrite {
		p.IsChangedRow = "t." + p.StoredRow + " = c.row_id"
		return nil
	}
	p.StoredRow = p.StoredID
	p.IsChangedRow = p.StoredID + " = c.row_id and " + p.Validity.IsOpen
	if engine.FindsByKey(r.session) {
		p.findByKey()
	}
	return nil
}

// findByKey spares the comparison the ids, which are the widest column of most histories.
func (p *plan) findByKey() {
	conditions := []string{"c.was_current", p.Validity.IsOpen}
	for _, key := range p.Keys {
		switch stored := p.storedKey(key); {
		case stored == "":
			return
		case len(p.Keys) == 1:
			conditions = append(conditions, stored+" = c."+key.Alias)
		default:
			conditions = append(conditions, p.JoinOrBothNull(stored, "c."+key.Alias))
		}
	}
	p.FindsByKey, p.IsChangedRow = true, strings.Join(conditions, " and ")
}

// storedKey reads a part of the key in the history t. It is empty unless that is a plain column which keeps its type.
func (p *plan) storedKey(part value) string {
	if i := part.term.Column; i >= 0 && !p.Columns[i].changesType() {
		return p.Exact("t."+p.Columns[i].StoredName, p.Columns[i].Type)
	}
	return ""
}

func (r *recorder) planTimes() error {
	p, s, at := r.plan, r.Settings, r.result.At
	p.UpdatedAtAsGiven = p.updatedAt.SQL
	p.UpdatedAt = convert(p, p.updatedAt.SQL, p.updatedAt.Type, p.clock)
	p.RunTime = timeLiteral(p, at, p.clock)
	p.RunTimeOnTheWall = timeLiteral(p, at, engine.TimestampType())
	future, err := parseSpan(s.MaxFuture)
	p.FutureLimit = timeLiteral(p, future.after(at), p.clock)
	if s.OpenEnd != "" {
		p.OpenEnd = cast(p, enclose(s.OpenEnd), p.clock)
	}
	if last := r.table.Last; last != nil {
		if !s.Backdate && s.Strategy == Check {
			p.NotBefore = timeLiteral(p, last.At.In(at.Location()), p.clock)
		}
		if former := last.Settings.OpenEnd; former != "" && former != s.OpenEnd {
			p.FormerOpenEnd = cast(p, enclose(former), p.clock)
		}
	}
	return err
}
