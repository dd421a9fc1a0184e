package web

import (
	"slices"
	"strings"
	"time"

	"asof/internal/history"
	"asof/internal/query"
	"asof/internal/report"
)

// expires is the kind of a delete that is only planned.
const expires = "expires"

type timelinePage struct {
	Key   []string
	Name  string
	Chart lanes
	// Answer is for the date that was asked for.
	Answer *answer
	// Events are those of this page, the latest first.
	Events []event
	Pager  pager
	// End is set if the key is gone, or is to go.
	End *event
}

type answer struct {
	At     string
	Values []valueChange
	// Absence says why there are no values.
	Absence string
}

type event struct {
	At, Kind, Lasted string
	Values           []valueChange
}

func timeline(v *visit) (any, error) {
	key := v.here.Values["key"]
	stored, err := v.history.Versions(v.ctx, key)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, notFoundf("there is no record %s in %s", strings.Join(key, ", "), v.here.Get("history"))
	}
	versions := withDeletes(stored)
	page := &timelinePage{Key: key, Name: v.nameOf(stored[len(stored)-1].Cells, v.history.Columns())}
	if last := versions[len(versions)-1]; last.Event == "deleted" {
		page.End = &event{At: history.FormatTime(last.From), Kind: v.kindOf(last)}
	}
	end := max(0, len(versions)-v.here.page().Skip)
	start := max(0, end-pageSize)
	if end == 0 {
		return v.here.With(), nil
	}
	for i := end - 1; i >= start; i-- {
		page.Events = append(page.Events, v.event(versions, i))
	}
	page.Pager = v.here.pager(end-start, int64(len(versions)))
	page.Chart = v.lanes(versions[start:end])
	if v.here.Get("at") == "" {
		return page, nil
	}
	moment, err := v.here.moment("at")
	if err == nil {
		page.Answer = v.answer(versions, v.history.Resolve(moment))
		page.Chart.mark(v.history.Resolve(moment))
	}
	return page, err
}

// withDeletes gives each absence a version of its own, as a history with delete markers has.
func withDeletes(stored []query.Version) (versions []query.Version) {
	for i, version := range stored {
		versions = append(versions, version)
		gone := query.Version{From: version.To, Event: "deleted"}
		if i+1 < len(stored) {
			gone.To = stored[i+1].From
		}
		if !gone.From.IsZero() && (gone.To.IsZero() || gone.To.After(gone.From)) && version.Event != "deleted" {
			versions = append(versions, gone)
		}
	}
	return versions
}

func (v *visit) event(versions []query.Version, i int) event {
	version, columns := versions[i], v.history.Columns()
	e := event{At: "at first", Kind: v.kindOf(version)}
	if !version.From.IsZero() {
		e.At = history.FormatTime(version.From)
		if !version.To.IsZero() {
			e.Lasted = report.Span(int64(secondsBetween(version.From, version.To)))
		} else if age := secondsBetween(version.From, v.now()); age >= 0 && version.Event != "deleted" {
			e.Lasted = report.Span(int64(age)) + " so far"
		}
	}
	switch version.Event {
	case "deleted":
	case "changed":
		e.Values = v.valueChanges(versions[i-1].Cells, version.Cells, columns)
	default:
		e.Values = v.valueChanges(nil, version.Cells, columns)
	}
	return e
}

// kindOf names what began a version.
func (v *visit) kindOf(version query.Version) string {
	if version.Event == "deleted" && v.history.IsPlanned(version.From) {
		return expires
	}
	return version.Event
}

func (v *visit) now() time.Time { return v.history.Resolve(history.Moment{}) }

func (v *visit) answer(versions []query.Version, at time.Time) *answer {
	a := &answer{At: history.FormatTime(at)}
	switch i := slices.IndexFunc(versions, func(version query.Version) bool {
		return !version.From.After(at) && (version.To.IsZero() || version.To.After(at))
	}); {
	case i < 0 && at.Before(versions[0].From):
		a.Absence = "It was first recorded later, on " + history.FormatTime(versions[0].From) + "."
	case i < 0:
		a.Absence = "It had been deleted."
	case v.kindOf(versions[i]) == expires:
		a.Absence = "It is to end on " + history.FormatTime(versions[i].From) + "."
	case versions[i].Event == "deleted":
		a.Absence = "It had been deleted on " + history.FormatTime(versions[i].From) + "."
	default:
		a.Values = v.valueChanges(nil, versions[i].Cells, v.history.Columns())
	}
	return a
}
