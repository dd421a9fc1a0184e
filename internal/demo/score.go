package demo

import (
	"context"
	"database/sql"
	"embed"
	"fmt"

	"asof/internal/engine"
)

//go:embed score.sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "*.sql")

// Report holds every figure of the demo. Money is in whole dollars.
type Report struct {
	// Plans are in the order of their price.
	Plans []string
	// Changes leaves out signups, and Events counts each once.
	Accounts, Changes, Invoices, Revenue, Events int64
	TrueRevenue                                  map[string]int64
	Methods                                      []Method
}

// Method is one way to give a fact its plan, and how it did.
type Method struct {
	// Name is for programs, and Title and Meaning are for people.
	Name, Title, Meaning string
	// Revenue is by plan.
	Revenue                                              map[string]int64
	MisplacedInvoices, MisplacedRevenue, MisplacedEvents int64
	// History is nil for a method that keeps none.
	History *History
}

// History tells how a method's versions differ from what happened.
type History struct {
	// A repeated version equals the one before it.
	Versions, RepeatedVersions int64
	// An unseen change was overtaken by another before the next extract.
	UnseenChanges, UnseenTrials int64
}

// The methods that the report's opening compares.
const (
	type1 = "type1"
	type2 = "type2"
)

// recipe tells score.sql where a method's results are.
type recipe struct {
	Method
	// Versions names the template that selects them.
	Versions string
	// Every is the time between extracts, for a method that keeps a history.
	Every string
	// FromLog is set for the history that a change log gives.
	FromLog bool
	// InFacts is set if the project's fact tables were joined by this method.
	InFacts bool
}

func recipes() []recipe {
	return []recipe{{
		Method:   Method{Name: type1, Title: "Type 1", Meaning: "each account's plan today"},
		Versions: "current rows",
	}, {
		Method:   Method{Name: type2, Title: "Type 2", Meaning: "the plan at the time, from monthly extracts; updated_at dates a change"},
		Versions: "timestamp snapshot", Every: "1 month", InFacts: true,
	}, {
		Method:   Method{Name: "type2_check", Title: "check", Meaning: "Type 2 without updated_at: the extract that shows a change dates it"},
		Versions: "check snapshot", Every: "1 month",
	}, {
		Method:   Method{Name: "type2_daily", Title: "daily", Meaning: "Type 2 as it would be with an extract every day"},
		Versions: "extracted rows", Every: "1 day",
	}, {
		Method:   Method{Name: "type2_log", Title: "log", Meaning: "Type 2 from the database's change log, with no extracts"},
		Versions: "applied changes", FromLog: true,
	}}
}

func (recipe) Start() string { return "timestamp '" + timestamp(yearStart()) + "'" }

func (recipe) End() string { return "timestamp '" + timestamp(yearEnd()) + "'" }

func (r recipe) Placed(facts string) string {
	return render("placed", map[string]any{"Method": r, "Facts": facts})
}

// Score compares the project in the current folder with the truth. Either asof or dbt may have built it.
func Score(ctx context.Context) (report Report, err error) {
	err = withTruth(ctx, func(session engine.Session) error { return report.read(ctx, session) })
	return report, err
}

func withTruth(ctx context.Context, work func(engine.Session) error) error {
	return withSession(ctx, func(session engine.Session) error {
		if _, err := session.Exec(ctx, render("prepare", session.Literal(truthFile))); err != nil {
			return fmt.Errorf("cannot read the truth and the facts: %w", err)
		}
		return work(session)
	})
}

func (r *Report) read(ctx context.Context, session engine.Session) (err error) {
	for _, p := range plans() {
		r.Plans = append(r.Plans, p.name)
	}
	if err := engine.Scan(ctx, session, render("totals", nil), &r.Accounts, &r.Changes, &r.Invoices, &r.Revenue, &r.Events); err != nil {
		return err
	}
	if r.TrueRevenue, err = byPlan(ctx, session, render("true revenue", nil)); err != nil {
		return err
	}
	if err := applyChanges(ctx, session); err != nil {
		return fmt.Errorf("cannot apply the change log: %w", err)
	}
	for _, recipe := range recipes() {
		method, err := recipe.score(ctx, session)
		if err != nil {
			return fmt.Errorf("cannot score %s: %w", recipe.Title, err)
		}
		r.Methods = append(r.Methods, method)
	}
	return nil
}

func (r recipe) score(ctx context.Context, session engine.Session) (m Method, err error) {
	m = r.Method
	if m.Revenue, err = byPlan(ctx, session, render("revenue", r)); err != nil {
		return m, err
	}
	err = engine.Scan(ctx, session, render("misplaced", r), &m.MisplacedInvoices, &m.MisplacedRevenue, &m.MisplacedEvents)
	if err != nil || r.Every == "" && !r.FromLog {
		return m, err
	}
	h := new(History)
	m.History = h
	return m, engine.Scan(ctx, session, render("history", r), &h.Versions, &h.RepeatedVersions, &h.UnseenChanges, &h.UnseenTrials)
}

func byPlan(ctx context.Context, session engine.Session, query string) (map[string]int64, error) {
	revenue := map[string]int64{}
	return revenue, engine.Each(ctx, session, query, func(row *sql.Rows) error {
		var plan string
		var dollars int64
		err := row.Scan(&plan, &dollars)
		revenue[plan] = dollars
		return err
	})
}
