package build

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/api"
	"asof/internal/report"
)

// Freshness is how old a source's latest row was.
type Freshness struct {
	Criteria project.Freshness
	// LoadedAt is zero if the source has no row with a time.
	LoadedAt, CheckedAt time.Time
}

// Age is in seconds. A Duration could not hold that of an empty source.
func (f *Freshness) Age() float64 {
	return float64(f.CheckedAt.UnixMicro()-f.LoadedAt.UnixMicro()) / 1e6
}

// checkFreshness reads a time without a zone as UTC, as dbt does.
func (j *job) checkFreshness(ctx context.Context) error {
	criteria, err := j.project.Freshness(j.node)
	if err != nil {
		return err
	}
	query, err := j.latestLoadQuery(criteria)
	if err != nil {
		return err
	}
	j.result.SQL, j.result.Compiled = query, time.Now()
	session, err := j.open(ctx)
	if err != nil {
		return err
	}
	columns, err := session.Describe(ctx, query)
	if err != nil {
		return project.WithDetail(err)
	}
	if t := columns[0].Type; !t.IsTime() {
		return fmt.Errorf("the time of loading is %s; cast it to a timestamp", session.TypeName(t))
	}
	var latest sql.NullTime
	if err := engine.Scan(ctx, session, query, &latest); err != nil {
		return project.WithDetail(err)
	}
	now, err := session.Now(ctx)
	if err == nil {
		j.judgeFreshness(&Freshness{criteria, latest.Time.UTC(), now.UTC()})
	}
	return err
}

func (j *job) latestLoadQuery(criteria project.Freshness) (string, error) {
	if !criteria.Query.IsNull() {
		text, err := j.scope.Render(criteria.Query)
		_, query := engine.SplitOffLast(text)
		return render("latest load by query", query), err
	}
	if criteria.Field == "" {
		return "", errors.New("the source has a freshness, and needs a loaded_at_field or a loaded_at_query to measure it")
	}
	return render("latest load", map[string]string{"Field": criteria.Field, "Source": j.node.RelationName(), "Filter": criteria.Filter}), nil
}

func (j *job) judgeFreshness(f *Freshness) {
	r := &j.result
	r.Freshness, r.Status, r.Message = f, Passed, "its latest row is "+report.Span(max(0, int64(f.Age())))+" old"
	if f.LoadedAt.IsZero() {
		r.Message = "it has no row with a time"
	}
	passes := func(status Status, name string, t project.Threshold) {
		r.Status, r.Message = status, fmt.Sprintf("%s, and %s is %s", r.Message, name, report.Counted(int64(t.Count), t.Period))
	}
	switch c := f.Criteria; {
	case c.ErrorAfter.IsPassedBy(f.Age()):
		passes(TestFailed, "error_after", c.ErrorAfter)
	case c.WarnAfter.IsPassedBy(f.Age()) && j.WarnError:
		passes(TestFailed, "warn_after", c.WarnAfter)
	case c.WarnAfter.IsPassedBy(f.Age()):
		passes(Warned, "warn_after", c.WarnAfter)
	}
}

// FreshnessStatus is the status in the words of sources.json.
func (r Result) FreshnessStatus() string {
	switch {
	case r.Freshness == nil:
		return "runtime error"
	case r.Status == TestFailed:
		return "error"
	}
	return string(r.Status)
}

// describeSources gives the results of version 3 of dbt's schema for sources.json.
func (r *run) describeSources() (results []starlark.Value) {
	threshold := func(t project.Threshold) *starlark.Dict {
		if t.Period == "" {
			return api.Dict("count", nil, "period", nil)
		}
		return api.Dict("count", t.Count, "period", t.Period)
	}
	for _, result := range r.results {
		switch f := result.Freshness; {
		case result.Node.Kind != project.Source:
		case f == nil:
			results = append(results, api.Dict("unique_id", result.Node.ID, "error", result.Message, "status", result.FreshnessStatus()))
		default:
			const layout = "2006-01-02T15:04:05.999999-07:00"
			results = append(results, api.Dict(
				"unique_id", result.Node.ID, "max_loaded_at", f.LoadedAt.Format(layout), "snapshotted_at", f.CheckedAt.Format(layout),
				"max_loaded_at_time_ago_in_s", f.Age(), "status", result.FreshnessStatus(),
				"criteria", api.Dict("warn_after", threshold(f.Criteria.WarnAfter), "error_after", threshold(f.Criteria.ErrorAfter),
					"filter", api.OrNone(r.redact(f.Criteria.Filter))),
				"adapter_response", api.Dict("_message", "OK"), "timing", result.timing(), "thread_id", result.thread(),
				"execution_time", result.Finished.Sub(result.Started).Seconds(),
			))
		}
	}
	return results
}
