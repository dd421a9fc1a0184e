package track

import (
	"strings"
	"testing"
	"time"

	"asof/internal/history"
)

func TestFileNames(t *testing.T) {
	for path, want := range map[string]string{
		"exports/2020/constituents-2013-02-10.csv": "constituents 2013-02-10",
		"accounts-2026-05.csv":                     "accounts 2026-05-01",
		"accounts_20260531.CSV.gz":                 "accounts 2026-05-31",
		"accounts202605.parquet":                   "accounts 2026-05-01",
		"2026.5.3 Price List (2).xlsx":             "price_list 2026-05-03",
		"users_2026-05-31T14-30-05Z.jsonl":         "users 2026-05-31 14:30:05",
		"users_20260531_1430_full.csv":             "users_full 2026-05-31 14:30:00",
		"users20260531143005.csv":                  "users 2026-05-31 14:30:05",
		"sp500-2026-05-31.csv":                     "sp500 2026-05-31",
		"Kunden 31.05.2026.csv":                    "kunden 2026-05-31",
		"staff-05-31-2026.csv":                     "staff 2026-05-31",
		"staff May 2026.csv":                       "staff 2026-05-01",
		"staff_3-Sept-2026.csv":                    "staff 2026-09-03",
		"staff 2026 Q3.csv":                        "staff 2026-07-01",
		"staff_2026.csv":                           "staff 2026-01-01",
		"f 2026-01-05 at 10.04.05 PM.csv":          "f 2026-01-05 22:04:05",
		"f 2026-01-05 12.30am.csv":                 "f 2026-01-05 00:30:00",
		"f-2026-01-01T10:00:00+02:30.csv":          "f 2026-01-01 07:30:00",
		"f-2026-01-01T10:00-03:30.csv":             "f 2026-01-01 13:30:00",
		"FY2026_03-15-2026.csv":                    "fy2026 2026-03-15",
		"b_2026-W05.csv":                           "b 2026-01-26",
		"b_2025-W53.csv":                           "b the date in its name, 2025-w53, does not exist",
		"top 2000 customers.csv":                   "top_2000_customers now",
		"i-31.01.26.csv":                           "i the date in its name, 31.01.26, has a year of two digits, so it can be read in several ways",
		"russell2000.csv":                          "russell2000 now",
		"dismay-2026.csv":                          "dismay 2026-01-01",
		"Größen v2.tsv":                            "größen_v2 now",
		"staff-01-02-2026.csv":                     "staff the date in its name, 01-02-2026, may have its day or its month first",
		"staff-2026-02-30.csv":                     "staff the date in its name, 2026-02-30, does not exist",
	} {
		table, at, err := new(fileNames).read(path)
		got := history.FormatTime(at.Resolve(time.UTC, time.Time{}))
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		} else if at.IsNow() {
			got = "now"
		}
		if got = table + " " + got; got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func FuzzFileNames(f *testing.F) {
	f.Add("users_2026-05-31T14-30-05Z.jsonl")
	f.Add("staff_3-Sept-2026.csv")
	names := &fileNames{dates: "dmy"}
	f.Fuzz(func(t *testing.T, path string) {
		table, at, err := names.read(path)
		if strings.ContainsAny(table, ` "'./`) {
			t.Errorf("%q is no plain name", table)
		}
		if year := at.Resolve(time.UTC, time.Time{}).Year(); err == nil && !at.IsNow() && (year < 1899 || year > 2101) {
			t.Errorf("read the year %d", year)
		}
	})
}
