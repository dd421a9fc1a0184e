package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
	"asof/internal/report"
)

// extract is one time's rows within an archive.
type extract struct {
	at     time.Time
	rows   int64
	digest string
	counts Counts
}

// archive is a source that holds many extracts, told apart by a column.
type archive struct {
	query string
	// time reads that column as a timestamp in the table's zone, and columns are the others.
	time    string
	columns []engine.Column
	// listed has its extracts for each list of columns that they were digested by.
	listed map[string][]extract
}

// recordArchive records each series of extracts that no recorded run interrupts in one pass.
func (r *recorder) recordArchive(ctx context.Context) error {
	zone, err := r.useZone(ctx)
	if err == nil {
		err = r.importSource(ctx)
	}
	if err != nil {
		return err
	}
	a, extracts, err := r.readArchive(ctx, zone)
	if err != nil {
		return err
	}
	recorded, err := r.table.runTimes(ctx, zone)
	if err != nil {
		return err
	}
	r.result.At, r.result.Repeated = extracts[len(extracts)-1].at, true
	for exists := r.table.Exists(); len(extracts) > 0; exists = true {
		first, length := extracts[0], 1
		place, isRecorded := slices.BinarySearchFunc(recorded, first.at, time.Time.Compare)
		if isRecorded && !r.Replace {
			if isKnown, err := r.isKnown(ctx, a, first); err != nil {
				return err
			} else if isKnown {
				extracts = extracts[1:]
				continue
			}
		}
		for exists && !isRecorded && r.Settings.takesArchivesWhole() && length < len(extracts) &&
			(place == len(recorded) || !r.table.Has(EventLog) && extracts[length].at.Before(recorded[place])) {
			length++
		}
		done, err := r.recordSeries(ctx, a, extracts[:length], length < len(extracts))
		if err != nil {
			return err
		}
		if extracts = extracts[done:]; r.DryRun && len(extracts) > 0 {
			r.result.Notes = append(r.result.Notes, report.Counted(int64(len(extracts)), "more extract")+" can be compared only once these are recorded")
			break
		}
	}
	return r.run(ctx, append(r.forgetStatements(r.result.Extracts), r.dropScratch()...))
}

// takesArchivesWhole is false for the settings whose outcome depends on each run in turn.
func (s Settings) takesArchivesWhole() bool {
	return s.BadKeys == RefuseBadKeys && !slices.Contains(slices.Collect(maps.Values(s.Columns)), Type3)
}

func (r *recorder) readArchive(ctx context.Context, zone *time.Location) (a archive, extracts []extract, err error) {
	columns, err := r.session.Describe(ctx, r.Source.Query)
	if err != nil {
		return a, nil, fmt.Errorf("cannot read the source: %w", err)
	}
	names := engine.Names(columns)
	at := findColumn(names, r.AtColumn)
	if at < 0 {
		return a, nil, noSuchColumn("--at-column", r.AtColumn, names)
	}
	if !columns[at].Type.IsTime() {
		return a, nil, refuse("--at-column names %q, which is %s and not a date or a timestamp", names[at], r.session.TypeName(columns[at].Type))
	}
	a = archive{query: r.Source.Query, time: r.session.Convert(r.session.Quote(names[at]), columns[at].Type, engine.TimestampType())}
	a.columns, a.listed = slices.Delete(columns, at, at+1), map[string][]extract{}
	if extracts, err = r.listExtracts(ctx, a, a.columns, zone); err == nil && extracts == nil {
		err = refuse("the archive has no rows")
	}
	return a, extracts, err
}

// listExtracts digests each over some columns. A digest begins with a checksum of their names and types.
func (r *recorder) listExtracts(ctx context.Context, a archive, columns []engine.Column, zone *time.Location) (extracts []extract, err error) {
	layout := checksum(ledgerColumns(r.session, columns)) + ":"
	if known, found := a.listed[layout]; found {
		return known, nil
	}
	times := render("extract times", map[string]string{"Time": a.time, "Digest": r.session.Digest(r.quoted(columns)), "Source": a.query})
	err = engine.Each(ctx, r.session, times, func(row *sql.Rows) error {
		var at sql.NullTime
		var e extract
		if err := row.Scan(&at, &e.rows, &e.digest); err != nil {
			return err
		}
		e.at, e.digest = WallClock(at.Time).Resolve(zone, time.Time{}), layout+e.digest
		switch extracts = append(extracts, e); {
		case !at.Valid:
			return refuse("%s is NULL in %s, and each row must belong to an extract", r.AtColumn, report.Counted(e.rows, "row"))
		case len(extracts) > mostExtracts:
			return refuse("%s has more than %d values, so it does not look like the time of an extract; is it an updated_at?", r.AtColumn, mostExtracts)
		}
		return nil
	})
	a.listed[layout] = extracts
	return extracts, err
}

func (r *recorder) quoted(columns []engine.Column) string {
	names := engine.Names(columns)
	for i, name := range names {
		names[i] = r.session.Quote(name)
	}
	return strings.Join(names, ", ")
}

const (
	// mostExtracts is over two years of hourly ones.
	mostExtracts = 20_000
	// extractsInBlock leaves a bigint room to test the bit past the last.
	extractsInBlock = 60
)

// isKnown spares an extract at a recorded time the comparison with the table, which costs a run. It is digested by
// the columns that it had then. Without a digest of the same types, and after an erasure, only its rows are counted.
func (r *recorder) isKnown(ctx context.Context, a archive, e extract) (bool, error) {
	run, err := r.table.RunAt(ctx, e.at)
	if err != nil {
		return false, err
	}
	if run.Rows != 0 && (e.rows > run.Rows || run.Rows > e.rows+r.table.erasedKeys()) {
		return false, refuse("an extract of %s is already recorded at %s, and the archive has %d; correct it with --replace",
			report.Counted(run.Rows, "row"), FormatTime(e.at), e.rows)
	}
	var columns []engine.Column
	for _, seen := range run.Columns {
		if c, found := engine.FindColumn(a.columns, seen.Name); found {
			columns = append(columns, c)
		}
	}
	if layout, _, _ := strings.Cut(run.detail.Digest, ":"); layout != checksum(ledgerColumns(r.session, columns)) || r.table.erasures != nil {
		return true, nil
	}
	all, err := r.listExtracts(ctx, a, columns, e.at.Location())
	return slices.ContainsFunc(all, func(other extract) bool { return other.at.Equal(e.at) && other.digest == run.detail.Digest }), err
}

// recordSeries compares the first extract with the table, and each of the others with the one before.
func (r *recorder) recordSeries(ctx context.Context, a archive, series []extract, goesOn bool) (done int, err error) {
	first := series[0]
	part := &recorder{Run: r.Run, session: r.session, archive: a, digest: first.digest, following: series[1:], goesOn: goesOn, call: r.table.lastRun + 1}
	part.At, part.Source.Dump, part.Source.Rows = Instant(first.at), nil, first.rows
	part.Source.Query = fmt.Sprintf("select %s from (\n%s\n) as archive where %s = %s",
		r.quoted(a.columns), a.query, a.time, timeLiteral(r.session, first.at, engine.TimestampType()))
	if err := part.recordExtract(ctx); err != nil {
		if refusal, isRefusal := errors.AsType[*Refusal](err); isRefusal && !part.namedExtract {
			refusal.Reason = "the extract of " + FormatTime(first.at) + ": " + refusal.Reason
		}
		return 0, err
	}
	if part.result.Repeated { // the table shows it already
		return 1, nil
	}
	sum := &r.result
	sum.add(part.result.Counts)
	for _, e := range part.following {
		sum.add(e.counts)
	}
	sum.Extracts += int64(len(series))
	sum.Created, sum.Repeated, sum.Columns = sum.Created || part.result.Created, false, part.result.Columns
	sum.Notes, sum.Plan = append(sum.Notes, part.result.Notes...), append(sum.Plan, part.result.Plan...)
	return len(series), nil
}

func (r *recorder) stageArchive(ctx context.Context, b *rebuilding) (err error) {
	if len(r.following) == 0 {
		return nil
	}
	p, a := r.plan, r.archive
	b.Through, b.Archive = p.timeOrNull(r.through()), new(*p)
	b.Archive.Careful, b.Archive.SeenAt = false, p.Own+"seen_at"
	b.Archive.Source = fmt.Sprintf("select %s, %s as %s from (\n%s\n) as archive", r.quoted(a.columns), cast(p, a.time, p.clock), b.Archive.SeenAt, a.query)
	future, _ := parseSpan(r.Settings.MaxFuture)
	times := []time.Time{{}, r.result.At}
	for _, e := range r.following {
		times = append(times, e.at)
	}
	times = append(times, time.Time{})
	for i, at := range times[1 : len(times)-1] {
		b.Extracts = append(b.Extracts, fmt.Sprintf("(%d, %d, cast(%d as bigint), %s)", i, i/extractsInBlock, int64(1)<<(i%extractsInBlock),
			strings.Join([]string{p.timeOrNull(at), p.timeOrNull(times[i]), p.timeOrNull(times[i+2]), p.timeOrNull(future.after(at))}, ", ")))
	}
	if b.Telling = slices.Clone(p.Overwritten); p.Strategy == Timestamp {
		b.Telling = append(b.Telling, "updated_at")
	}
	if p.Strategy == Check || p.Ignore {
		for _, check := range p.Checks {
			b.Telling = append(b.Telling, check.Alias)
		}
	}
	limited := *b
	limited.plan = new(*p)
	limited.FutureLimit = "future_limit"
	if b.Later, err = r.stageFrom(ctx, &limited, "later observations", "compare each extract with the one before"); err != nil {
		return err
	}
	return r.refuseFaults(ctx, b)
}

func (r *recorder) refuseFaults(ctx context.Context, b *rebuilding) error {
	var bad badKeys
	var when string
	err := engine.Each(ctx, r.session, render("faults", b), func(row *sql.Rows) error {
		var cause, at, key string
		err := row.Scan(&cause, &at, &key)
		if when == "" || cause == bad.cause && at == when {
			bad.cause, when, bad.examples = cause, at, append(bad.examples, key)
			bad.keys, bad.rows = bad.keys+1, bad.rows+1
		}
		return err
	})
	if when == "" {
		return err
	}
	r.namedExtract = true
	return refuse("the extract of %s: %s%s", strings.TrimSuffix(when, " 00:00:00"), bad.describe(r.Settings), badKeysAdvice)
}

// countArchive counts each later extract's keys, and holds its deletes to the limit.
func (r *recorder) countArchive(ctx context.Context, b *rebuilding) error {
	if len(r.following) == 0 {
		return nil
	}
	counts := map[int64]Counts{}
	err := engine.Each(ctx, r.session, render("tally extracts", b), func(row *sql.Rows) error {
		var at sql.NullString
		var c Counts
		err := row.Scan(&at, &c.New, &c.Changed, &c.Deleted)
		counts[readTime(at, r.result.At.Location()).UnixMicro()] = c
		return err
	})
	limit, _ := parseDeleteLimit(r.Settings.MaxDeletes)
	live := r.Source.Rows
	for i, e := range r.following {
		c := counts[e.at.UnixMicro()]
		if !r.AllowMassDelete && limit.exceededBy(c.Deleted, live) {
			r.namedExtract = true
			return refuse("the extract of %s would delete %d of %d live keys, and max_deletes is %s; if they are really gone, run again with --allow-mass-delete",
				FormatTime(e.at), c.Deleted, live, r.Settings.MaxDeletes)
		}
		c.Unchanged = e.rows - c.New - c.Changed
		r.following[i].counts, live = c, e.rows
	}
	return err
}
