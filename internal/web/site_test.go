package web_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/xuri/excelize/v2"

	"asof/internal/engine/postgres/pgtest"
	"asof/internal/engine/trino/trinotest"
)

const impactOfInvoices = "impact?history=accounts&facts=invoices.csv&on=id&time=invoiced_at&sum=amount&by=plan"

func TestViewsOnEachEngine(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string]func(*testing.T) []string{
		"duckdb":   func(*testing.T) []string { return nil },
		"postgres": func(t *testing.T) []string { return []string{"--db", pgtest.Start(t).URL("postgres")} },
		"trino":    func(t *testing.T) []string { return []string{"--db", trinotest.URL(t)} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, flags(t)...)
			site := s.serve("--facts", "invoices.csv")
			for address, holds := range map[string][]string{
				"runs?history=accounts":                                {`title="2026-02-01: 1 run with 3 changes"`, "changes?from=2026-02-01&amp;history=accounts&amp;to=2026-03-01"},
				"":                                                     {"accounts"},
				"table?history=accounts&at=2026-02-01":                 {"122 rows", "1,200.50", "1–50 of 122"},
				"table?history=accounts&at=2025-12-31":                 {"The table had no rows then"},
				"table?history=accounts&page=9":                        {"past the end"},
				"table?history=accounts&where.name=%27%3B--":           {"No row fits"},
				"search?history=accounts&search=1":                     {"Nordwind Logistik", "for 31 days"},
				"search?history=accounts&search=zo%C3%AB":              {"1 record<"},
				"search?history=accounts&search=nobody":                {"No record has ever held"},
				"timeline?history=accounts&key=3&at=2026-02-10":        {"It had been deleted on 2026-02-01", "returned"},
				"timeline?history=accounts&key=3&at=2025-02-10&page=7": {"first recorded later"},
				"changes?history=accounts&from=2026-03-01":             {"the same on both dates"},
				"changes?history=accounts":                             {`value="2026-02-01"`, "<b>1</b> added"},
				"impact?history=accounts":                              {`"invoiced_at" selected`, `"amount" selected`, `"plan" selected`},
				impactOfInvoices:                                       {"39.75%", "<strong>159</strong> of 400", "1 transaction in a gap"},
			} {
				s.get(site+address, http.StatusOK, holds...)
			}

			for address, holds := range map[string]string{
				"table?history=accounts&at=yesterday":                         "is not a date",
				"table?history=accounts&sort=1%2B1":                           "no column",
				"table?history=accounts&where.fee=0+or+true":                  "holds numbers",
				"table.csv?history=accounts&where.true=1":                     "no column",
				"changes?history=accounts&only=true":                          "no kind of change",
				"timeline?history=accounts&key=1&key=2":                       "one value for each part",
				strings.Replace(impactOfInvoices, "=plan", "=upper(plan)", 1): "Choose one of the columns",
				strings.Replace(impactOfInvoices, "=amount", "=2*amount", 1):  "Choose one of the columns",
				strings.Replace(impactOfInvoices, "=id", "=id-1", 1):          "Choose one of the columns",
			} {
				s.get(site+address, http.StatusBadRequest, holds)
			}
			for _, address := range []string{
				"nowhere", "table", "table?history=accounts__asof_ledger", "timeline?history=accounts&key=1+or+true",
				"impact?history=accounts&facts=select+1", "impact?history=accounts&facts=accounts-2026-01.csv",
			} {
				s.get(site+address, http.StatusNotFound, "There is no ")
			}
			s.ask(http.MethodPost, site+"table?history=accounts", http.StatusMethodNotAllowed)
		})
	}
}

func TestDownloadsKeepTextAsText(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	site := s.serve()
	for address, want := range map[string]string{
		"table.csv?history=accounts&at=2026-01-01&where.fee=>1&sort=fee": "id,name,plan,fee,<i>code</i>\n3,\"Café \"\"Zoë\"\"\",team,49.00,'@home\n" +
			"2,<script>window.ran=1</script>,<script>window.ran=2</script>,1200.50,'=1+1\n",
		"changes.csv?history=accounts&from=2026-01-01&column=fee": "change,id,name before,name after,plan before,plan after,fee before,fee after,<i>code</i> before,<i>code</i> after\n" +
			"changed,1,Nordwind,Nordwind Logistik,free,business,0.00,199.00,007,007\n",
	} {
		if got := s.get(site+address, http.StatusOK); got != "\uFEFF"+want {
			t.Errorf("%s:\n%s\nwant:\n%s", address, got, want)
		}
	}

	book, err := excelize.OpenReader(strings.NewReader(s.get(site+"table.xlsx?history=accounts&page=2", http.StatusOK)))
	s.must(err)
	sheet := book.GetSheetName(0)
	rows, err := book.GetRows(sheet)
	s.must(err)
	if want := []string{"1", "Nordwind Logistik", "business", "199", "007"}; len(rows) != 124 || !slices.Equal(rows[1], want) || rows[2][4] != "=1+1" {
		t.Errorf("the workbook has %d rows: %q", len(rows), rows[:3])
	}
	for cell, want := range map[string]excelize.CellType{"D2": excelize.CellTypeUnset, "E2": excelize.CellTypeInlineString, "E3": excelize.CellTypeInlineString} {
		if got, err := book.GetCellType(sheet, cell); got != want || err != nil {
			t.Errorf("%s has type %d, want %d (%v)", cell, got, want, err)
		}
	}
}

func TestHostAndToken(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	open := s.serve("--allow-host", "books.test")
	for host, status := range map[string]int{
		"localhost:9000": http.StatusOK, "[::1]:9000": http.StatusOK, "BOOKS.test": http.StatusOK,
		"other.test": http.StatusForbidden, "localhost.other.test": http.StatusForbidden, "192.0.2.1": http.StatusForbidden,
	} {
		s.ask(http.MethodGet, open, status, "Host", host)
	}

	const token = "a secret; of some length"
	closed := s.serve("--token", token)
	for _, address := range []string{"", "table?history=accounts", "table.csv?history=accounts"} {
		if page := s.get(closed+address, http.StatusUnauthorized); strings.Contains(page, "accounts") {
			t.Errorf("%s shows something without the token:\n%s", address, page)
		}
		s.ask(http.MethodGet, closed+address, http.StatusUnauthorized, "Authorization", "Bearer ")
		s.ask(http.MethodPost, closed+address, http.StatusUnauthorized)
		s.ask(http.MethodGet, closed+address, http.StatusOK, "Authorization", "Bearer "+token)
	}
	s.ask(http.MethodGet, closed, http.StatusForbidden, "Authorization", "Bearer "+token, "Host", "other.test")
}

func TestARunSucceedsWhileVisitorsKeepComing(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	site := s.serve()
	ctx, stop := context.WithCancel(t.Context())
	var visitors sync.WaitGroup
	for range 3 {
		visitors.Go(func() {
			for ctx.Err() == nil {
				response, err := http.Get(site + "table?history=accounts")
				if err != nil || response.StatusCode != http.StatusOK {
					t.Errorf("a visit failed: %v %v", response, err)
					return
				}
				_, _ = io.Copy(io.Discard, response.Body)
				_ = response.Body.Close()
			}
		})
	}
	defer visitors.Wait()
	defer stop()
	s.get(site, http.StatusOK)
	s.asof("track", "accounts-2026-02.csv", "--at", "2026-04-01")
	s.get(site+"table?history=accounts", http.StatusOK, "122 rows")
}

func TestALargeTableIsNotCountedToItsEnd(t *testing.T) {
	t.Parallel()
	s := shop{T: t, folder: t.TempDir()}
	s.asof("sql", "create table big as select n as id, 'same' as name, date '2020-01-01' as valid_from, null::date as valid_to from range(100060) as keys (n)")
	site := s.serve("big", "--key", "id")
	s.get(site+"table?history=big&page=2001", http.StatusOK, "100,001–100,050 of more than 100,000", "page=2002")
	s.get(site+"table?history=big&page=2002", http.StatusOK, "100,051–100,060 of 100,060")
	s.get(site+"search?history=big&search=sam", http.StatusOK, "Some of the records")
}

// A table that other SQL keeps may have a key of several parts, times without limit, and very many versions.
func TestATableThatAsofDoesNotKeep(t *testing.T) {
	t.Parallel()
	s := shop{T: t, folder: t.TempDir()}
	s.asof("sql", `create table prices as
		select null::text as region, 'a/b?' as sku, n as price,
		  case when n > 0 then timestamp '2020-01-01' + to_hours(n) end as valid_from,
		  case when n < 119 then timestamp '2020-01-01' + to_hours(n + 1) else timestamp '9999-12-31' end as valid_to
		from range(120) as versions (n)`)
	site := s.serve("prices", "--key", "region,sku")
	timeline := "timeline?history=prices&key=NULL&key=a%2Fb%3F"
	s.get(site, http.StatusOK, "prices", "asof has recorded no run")
	s.get(site+"table?history=prices", http.StatusOK, strings.ReplaceAll(timeline, "&", "&amp;"))
	s.get(site+"search?history=prices&search=NULL,+a/b?", http.StatusOK, "1–50 of 120", "until now")
	page := s.get(site+timeline+"&page=3&at=1999-01-01", http.StatusOK, "101–120 of 120", "at first", "On 1999-01-01")
	if bars := strings.Count(page, `class="bar `); bars != 20 {
		t.Errorf("%d bars, want 20", bars)
	}
	s.get(site+"impact?history=prices", http.StatusOK, "There are no transactions")
	s.get(s.serve("prices")+"search?history=prices", http.StatusBadRequest, "does not know its key")
}

func TestAPlannedEndIsNoDelete(t *testing.T) {
	t.Parallel()
	s := shop{T: t, folder: t.TempDir()}
	s.asof("sql", `create table offers as select id, 5 as price, date '2020-01-01' as valid_from, valid_to
		from (values (1, date '2021-01-01'), (2, date '2095-01-01')) as ends (id, valid_to)`)
	timeline := s.serve("offers", "--key", "id") + "timeline?history=offers&at=2096-01-01&key="
	s.get(timeline+"1", http.StatusOK, "deleted 2021-01-01", "It had been deleted on 2021-01-01")
	if page := s.get(timeline+"2", http.StatusOK, "expires 2095-01-01", "It is to end on 2095-01-01"); strings.Contains(page, ">deleted") {
		t.Errorf("the page tells of a delete:\n%s", page)
	}
}
