package build

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"

	"asof/internal/engine/duckdb"
	"asof/internal/project"
	"asof/internal/report"
)

const (
	examplesShown = 5
	testMacros    = "get_test_sql get_limit_subquery_sql should_store_failures"
)

// dataTest is a test's query with the config that judges its rows.
type dataTest struct {
	Rows, Limit             string
	Measure, WarnIf, FailIf string
	Examples                int
}

func (j *job) runDataTest(ctx context.Context) error {
	config := j.project.FullConfig(j.node)
	setting := func(key, otherwise string) string { return cmp.Or(config.Get(key).Text(), otherwise) }
	severity := strings.ToLower(setting("severity", "error"))
	if severity != "error" && severity != "warn" {
		return config.Get("severity").Errorf("severity is %q; choose error or warn", severity)
	}
	if err := cmp.Or(j.project.CheckNotOverridden(j.node, strings.Fields(testMacros)), j.compile()); err != nil {
		return err
	}
	if project.IsBlank(j.result.SQL) {
		return j.node.Errorf("the test has no query")
	}
	if _, err := j.open(ctx); err != nil {
		return err
	}
	test := dataTest{
		Rows: j.result.SQL, Limit: setting("limit", ""), Examples: examplesShown,
		Measure: setting("fail_calc", "count(*)"), WarnIf: setting("warn_if", "!= 0"), FailIf: setting("error_if", "!= 0"),
	}
	if j.storesFailures(j.node) {
		if err := j.storeFailures(ctx, render("failing_rows", test)); err != nil {
			return err
		}
		test.Rows = "select * from " + j.table()
	}
	if err := j.judge(ctx, test, severity == "error"); err != nil || j.result.Status == Passed || j.rehearses {
		return err
	}
	j.result.Detail = j.examples(ctx, test)
	return nil
}

func (j *job) judge(ctx context.Context, test dataTest, mayFail bool) error {
	var measure sql.NullFloat64
	var warns, fails sql.NullBool
	if err := duckdb.ScanBindingOnce(ctx, j.session, render("verdict", test), &measure, &warns, &fails); err != nil {
		return project.WithDetail(err)
	}
	verdict := func(status Status, verb, condition string) {
		j.result.Status, j.result.Failures = status, int64(math.Round(measure.Float64))
		j.result.Message = fmt.Sprintf("Got %s, configured to %s if %s", report.Counted(j.result.Failures, "result"), verb, condition)
	}
	switch {
	case !measure.Valid:
		return fmt.Errorf("fail_calc gave NULL, not a number; write coalesce(%s, 0)", test.Measure)
	case fails.Bool && mayFail:
		verdict(TestFailed, "fail", test.FailIf)
	case warns.Bool && j.WarnError:
		verdict(TestFailed, "fail", test.WarnIf)
	case warns.Bool:
		verdict(Warned, "warn", test.WarnIf)
	default:
		j.result.Status = Passed
	}
	return nil
}

// examples never changes the verdict, though a column that the count did not need may fail to compute.
func (j *job) examples(ctx context.Context, test dataTest) string {
	table, err := report.AsTable(func(rows *report.Rows) error { return j.session.Stream(ctx, render("examples", test), rows) })
	if err != nil {
		table = "its rows cannot be shown: " + err.Error()
	}
	if j.storesFailures(j.node) {
		table += "\nall of them are in " + j.place().String()
	}
	return strings.TrimSpace(table)
}

func (r *run) storesFailures(n *project.Node) bool {
	return !r.rehearses && r.project.StoresFailures(n)
}

func (j *job) storeFailures(ctx context.Context, query string) error {
	how := j.config.Get("store_failures_as")
	if !how.IsNull() && how.Text() != "table" && how.Text() != "view" {
		return how.Errorf("store_failures_as is %q; choose table, view or ephemeral", how.Text())
	}
	if err := j.lookAtStored(ctx); err != nil {
		return err
	}
	return j.transaction(ctx, j.makeWay, func(ctx context.Context) error {
		return j.createAs(ctx, "create "+cmp.Or(how.Text(), "table")+" "+j.table()+" as", query)
	})
}
