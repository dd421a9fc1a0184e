package track_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"asof/internal/source"
	"asof/internal/track"
)

const clean = `id,name,seats,fee,active,since,seen,zip
1,"Acme, Inc.",5,1249.50,true,2025-03-14,2026-01-05 09:00:00,00123
2,"Köln
Bau",1200,0.25,false,2025-11-02,2026-01-15 17:30:10,94110
3,"5"" pipe",,-7.00,true,2024-07-23,2026-01-20 00:10:00,10001
`

func with(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	bytes, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return bytes
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func workbook(t *testing.T, formats map[string]string, rows ...[]any) string {
	t.Helper()
	book := excelize.NewFile()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for i, row := range rows {
		check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	for column, format := range formats {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		check(err)
		check(book.SetCellStyle("Sheet1", column+"1", column+"9", style))
	}
	saved, err := book.WriteToBuffer()
	check(err)
	return saved.String()
}

func withSheetCutShort(t *testing.T, book string) string {
	t.Helper()
	parts, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	if err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, part := range parts.File {
		content, _ := fs.ReadFile(parts, part.Name)
		content, _, _ = bytes.Cut(content, []byte(`<row r="3"`))
		file, _ := w.Create(part.Name)
		_, _ = file.Write(content)
	}
	_ = w.Close()
	return packed.String()
}

func parquet(t *testing.T, query string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "made.parquet")
	newFolder(t).exec("copy (" + query + ") to '" + path + "'")
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheSameDataSavedAnotherWay(t *testing.T) {
	at := func(text string) time.Time { parsed, _ := time.Parse(time.DateTime, text); return parsed }
	objects := []string{
		`{"id":1,"name":"Acme, Inc.","seats":5,"fee":1249.50,"active":true,"since":"2025-03-14","seen":"2026-01-05T09:00:00Z","zip":"00123"}`,
		`{"id":2,"name":"Köln\nBau","seats":1200,"fee":0.25,"active":false,"since":"2025-11-02","seen":"2026-01-15T18:30:10+01:00","zip":"94110"}`,
		`{"zip":"10001","id":3,"name":"5\" pipe","fee":-7,"active":true,"since":"2024-07-23","seen":"2026-01-19T20:40:00.000-0330"}`,
	}
	files := map[string]string{
		"crlf.csv":             with("\n", "\r\n"),
		"cr.csv":               with("\n", "\r"),
		"bom.csv":              "\uFEFF" + clean,
		"utf16.csv":            encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), with("\n", "\r\n")),
		"tabs.tsv":             with(", ", ", ", ",", "\t"),
		"bars.txt":             with(", ", ", ", ",", "|"),
		"gzipped.csv.gz":       gzipped(clean),
		"[odd] *name?.CSV":     clean,
		"no last line end.csv": strings.TrimSpace(clean),
		"header style.csv":     with("id,name,seats", " ID ,Name,SEATS"),
		"spaces.csv":           with(", ", ", ", ",", " , ", "5\"\" pipe", "\t5\"\" pipe\u00a0"),
		"empty rows.csv":       with("\n3,", "\n\n,,,,,,,\n  \n3,") + ",,,,,,,,,,\n\n",
		"title.csv":            "Accounts \"Q1\nExported:,2026-02-01\nSorted by,id\nBy:,id,On:,today,Of:,all\n\n" + clean,
		"sep line.csv":         "sep=;\n" + with(", ", ", ", ",", ";"),
		"last separators.csv":  with("3\n", "3,\n", "0\n", "0,\n", "1\n", "1,\n"),
		"unnamed column.csv":   with("zip\n", "zip,\n", "3\n", "3,\n", "0\n", "0,\n", "1\n", "1, \n"),
		"decomposed.csv":       with("ö", "o\u0308"),
		"german.csv": with(", ", ", ", ",", ";", "1249.50", "1.249,50", "1200", "1.200", "0.25", "0,25", "-7.00", "-7,00",
			"2025-03-14", "14.03.2025", "2025-11-02", "02.11.2025", "2024-07-23", "23.07.2024", "2026-01-05 09:00:00", "05.01.2026 09:00"),
		"american.csv": with("1249.50", `"1,249.50"`, "1200", `"1,200"`, "true", "TRUE", "2025-03-14", "3/14/2025", "2025-11-02", "11/2/2025",
			"2026-01-15 17:30:10", "1/15/2026 5:30:10 PM", "2026-01-20 00:10:00", "1/20/2026 12:10 AM"),
		"month names.csv": with("2025-03-14", "14 Mar 2025", "2025-11-02", `"November 2, 2025"`, "2024-07-23", "23-JUL-2024"),
		"numbers.csv":     with(",5,", ",5.0,", "1249.50", "1.2495e+03", "0.25", ".25", "1200", "1\u202f200"),
		"array.json":      "[\n" + strings.Join(objects, ",\n") + "\n]",
		"wrapped.json":    `{"count": 3, "tags": ["a"], "data": [` + strings.Join(objects, ",") + `]}`,
		"lines.jsonl.gz":  gzipped(strings.Join(objects, "\r\n")),
		"sniffed":         strings.Join(objects, "\n\n"),
		"typed.parquet": parquet(t, `select id::int as id, name, seats::smallint as seats, fee, active, since, seen::timestamp as seen, zip from (values
			(1, ' Acme, Inc. ', 5, 1249.50, true, date '2025-03-14', '2026-01-05 09:00:00', '00123'),
			(2, 'Köln' || chr(10) || 'Bau', 1200, 0.25, false, '2025-11-02', '2026-01-15 17:30:10', '94110'),
			(3, '5" pipe', null, -7, true, '2024-07-23', '2026-01-20 00:10:00', '10001')) as t (id, name, seats, fee, active, since, seen, zip)`),
		"sheet.xlsx": workbook(t, map[string]string{"D": `#,##0 "EUR"`, "F": "d/m/yy", "G": "mm-dd h:mm", "H": "00000"},
			[]any{"Accounts"}, nil, []any{"id", "name", "seats", "fee", "active", "since", "seen", "zip"},
			[]any{1, "Acme, Inc.", 5, 1249.5, true, at("2025-03-14 00:00:00"), at("2026-01-05 09:00:00"), 123},
			[]any{2, "Köln\r\nBau", 1200, 0.25, false, at("2025-11-02 00:00:00"), at("2026-01-15 17:30:10"), 94110},
			[]any{3, `5" pipe`, nil, -7, true, at("2024-07-23 00:00:00"), at("2026-01-20 00:10:00"), "10001"}),
	}
	for name, content := range files {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, order := range [][2]string{{"clean.csv", name}, {name, "clean.csv"}} {
				f := newFolder(t)
				contents := map[string]string{"clean.csv": clean, name: content}
				f.record(order[0], contents[order[0]], track.Options{})
				if result := f.record(order[1], contents[order[1]], track.Options{}); result.Unchanged != 3 || result.New+result.Deleted > 0 {
					t.Errorf("%s after %s: %+v\n%s", order[1], order[0], result.Counts, f.read("from t"))
				}
			}
		})
	}
}

func TestValuesAndTheirTypes(t *testing.T) {
	for _, c := range []struct{ cells, want string }{
		{"1 -20 0", "BIGINT: 1 -20 0"},
		{"00123 94110", "VARCHAR: 00123 94110"},
		{"+4915112345678 +15550100", "VARCHAR: +4915112345678 +15550100"},
		{"9223372036854775807 1", "BIGINT: 9223372036854775807 1"},
		{"89014103211118510720 1", "VARCHAR: 89014103211118510720 1"},
		{"1E5 12E45", "VARCHAR: 1E5 12E45"},
		{"1.23457E+11 2", "VARCHAR: 1.23457E+11 2"},
		{"192.168.100.200 100.100.100.100", "VARCHAR: 192.168.100.200 100.100.100.100"},
		{"19.99 5 0.1", "DECIMAL(18,2): 19.99 5.00 0.10"},
		{"12345678901234567.89 1", "DECIMAL(19,2): 12345678901234567.89 1.00"},
		{"1.234 2.500", "DECIMAL(18,3): 1.234 2.500"},
		{"1.234.567 1,5", "DECIMAL(18,1): 1234567.0 1.5"},
		{"1.5 2,5", "VARCHAR: 1.5 2,5"},
		{"1.5e-7 1", "DECIMAL(18,8): 0.00000015 1.00000000"},
		{"12.0 3.0", "BIGINT: 12 3"},
		{"20260131 20260231", "BIGINT: 20260131 20260231"},
		{"True false", "BOOLEAN: true false"},
		{"yes no", "VARCHAR: yes no"},
		{"2026-01-31 2026/2/1", "DATE: 2026-01-31 2026-02-01"},
		{"2026-01-31 2026-02-30", "VARCHAR: 2026-01-31 2026-02-30"},
		{"2026-01-31 2001?", "VARCHAR: 2026-01-31 2001?"},
		{"01/02/2026 13/02/2026", "DATE: 2026-02-01 2026-02-13"},
		{"02/13/2026 13/02/2026", "VARCHAR: 02/13/2026 13/02/2026"},
		{"1/31/57 2/1/24", "VARCHAR: 1/31/57 2/1/24"},
		{"2026-01-31T23:30-05:00 2026-01-31", "TIMESTAMP: 2026-02-01 04:30:00 2026-01-31 00:00:00"},
		{"2026-01-31T10:00:00.1234567", "VARCHAR: 2026-01-31T10:00:00.1234567"},
	} {
		t.Run(c.cells, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.record("a.tsv", column(c.cells), track.Options{})
			f.expectColumn(c.want)
		})
	}
}

// column makes a file of the columns id and v from v's cells. A _ is a space, or alone an empty cell.
func column(cells string) string {
	text := "id\tv\n"
	for i, cell := range strings.Fields(cells) {
		text += fmt.Sprint(i, "\t", strings.ReplaceAll(cell, "_", " "), "\n")
	}
	return text
}

func TestLaterFilesAgainstTheStoredType(t *testing.T) {
	text := track.Options{Types: []string{"V=text"}}
	for _, c := range []struct {
		first, later string
		options      track.Options
		changed      int64
		want         string
	}{
		{first: "1 2", later: "1.0 2.25", changed: 1, want: "DECIMAL(21,2): 1.00 2.25"},
		{first: "1 2", later: "1 99999999999999999999", changed: 1, want: "DECIMAL(20,0): 1 99999999999999999999"},
		{first: "1.25 2", later: "1.250 2.0001", changed: 1, want: "DECIMAL(20,4): 1.2500 2.0001"},
		{first: "1000 2", later: "1e3 +2", want: "BIGINT: 1000 2"},
		{first: "2026-01-31 2026-02-01", later: "2026-01-31_00:00:00 20260201", want: "DATE: 2026-01-31 2026-02-01"},
		{first: "2026-01-31 2026-02-01", later: "2026-01-31 2026-02-01_10:30", changed: 1, want: "TIMESTAMP: 2026-01-31 00:00:00 2026-02-01 10:30:00"},
		{first: "_ _", later: "_ 2026-02-01", changed: 1, want: "DATE: 2026-02-01"},
		{first: "true false", later: "Yes 0", want: "BOOLEAN: true false"},
		{first: "a 7", later: "007 7", changed: 1, want: "VARCHAR: 007 7"},
		{first: "10 12.25 3", later: "10 12.250 n/a", options: text, changed: 1, want: "VARCHAR: 10 12.250 n/a"},
		{first: "123 5", later: "00123 5", options: text, changed: 1, want: "VARCHAR: 00123 5"},
		{first: "1.25 5", later: "1.251 5", options: text, changed: 1, want: "VARCHAR: 1.251 5"},
		{first: "2026-01-31 2026-02-01", later: "31/01/2026 2001?", options: text, changed: 1, want: "VARCHAR: 31/01/2026 2001?"},
		{first: "1 2", later: "1 N/A", options: track.Options{Reading: source.Options{Null: []string{"N/A"}}}, changed: 1, want: "BIGINT: 1"},
		{first: "2026-01-02", later: "01/02/2026", options: track.Options{Reading: source.Options{Dates: "mdy"}}, want: "DATE: 2026-01-02"},
		{first: "1234", later: "1.234", options: track.Options{Reading: source.Options{Decimal: "comma"}}, want: "BIGINT: 1234"},
	} {
		t.Run(c.first+" then "+c.later, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.record("a.tsv", column(c.first), track.Options{})
			if got := f.record("a.tsv", column(c.later), c.options).Changed; got != c.changed {
				t.Errorf("%d keys changed, want %d", got, c.changed)
			}
			f.expectColumn(c.want)
			if got := f.record("a.tsv", column(c.later), track.Options{}).Changed; got != 0 {
				t.Errorf("the same file without flags changed %d keys", got)
			}
		})
	}
}

func TestNoDigitIsLost(t *testing.T) {
	for name, c := range map[string]struct{ content, want string }{
		"a.json":         {`[{"id":0,"v":12345678901234567.89},{"id":1,"v":0.1}]`, "DECIMAL(19,2): 12345678901234567.89 0.10"},
		"a.jsonl":        {`{"id":0,"v":123456789012345678901234}`, "VARCHAR: 123456789012345678901234"},
		"long.xlsx":      {workbook(t, nil, []any{"id", "v"}, []any{0, 7}, []any{1, 1234567890123456789}), "BIGINT: 7 1234567890123456789"},
		"sum.xlsx":       {workbook(t, map[string]string{"B": "0%"}, []any{"id", "v"}, []any{0, 0.30000000000000004}, []any{1, 1.125}), "DECIMAL(18,3): 0.300 1.125"},
		"pad.xlsx":       {workbook(t, map[string]string{"B": "00"}, []any{"id", "v"}, []any{0, 12.345}), "DECIMAL(18,3): 12.345"},
		"nested.json":    {`[{"id":0,"v":{"lat":52.52000659},"w":0.12345678}]`, `VARCHAR: {"lat":52.52000659}`},
		"ip.csv":         {"id;v\n0;192.168.100.200\n", "VARCHAR: 192.168.100.200"},
		"odd\\[name.csv": {"id,v\n0,1\n", "BIGINT: 1"},
		"time.xlsx":      {workbook(t, map[string]string{"B": "h:mm"}, []any{"id", "v"}, []any{0, 0.4375}), "VARCHAR: 10:30:00"},
	} {
		f := newFolder(t)
		f.record(name, c.content, track.Options{})
		f.expectColumn(c.want)
	}
}

func TestParquetOfAnotherType(t *testing.T) {
	f := newFolder(t)
	f.record("a.csv", "id,v\n0,19.99\n", track.Options{})
	if result := f.record("a.parquet", parquet(t, "select 0::double as id, 19.99::double as v"), track.Options{}); result.Unchanged != 1 {
		t.Errorf("counted %+v", result.Counts)
	}
	f.expectColumn("DECIMAL(18,2): 19.99")
}

func TestNothingIsRoundedIntoAStoredType(t *testing.T) {
	f := newFolder(t)
	f.record("a.parquet", parquet(t, "select 0 as id, 16777216::float as v, [1, 2] as list, {'a': 1} as struct"), track.Options{})
	if result := f.record("a.json", `[{"id":0,"v":16777216,"list":[1,2],"struct":{"a":1}}]`, track.Options{}); result.Unchanged != 1 {
		t.Errorf("counted %+v", result.Counts)
	}
	f.expectRefusal("a.csv", "id,v\n0,16777217\n", `line 2: "16777217" .*--type v=float`)
	f.expectRefusal("a.json", `[{"id":0,"list":[1.4,2]}]`, `column "list" does not fit`)
	f.expectRefusal("a.json", `[{"id":0,"struct":{"a":1,"b":2}}]`, `column "struct" does not fit`)
	f.record("a.parquet", parquet(t, "select 0 as id, 16777216.5::double as v"), track.Options{})
	f.expectColumn("DOUBLE: 16777216.5")
}

func TestKeys(t *testing.T) {
	f := newFolder(t)
	if result := f.record("a.csv", "id,v\n1.1,a\n1.10,b\n", track.Options{}); result.New != 2 {
		t.Errorf("1.1 and 1.10 counted %+v", result.Counts)
	}

	f = newFolder(t)
	f.record("a.csv", "id,v\n1,a\n", track.Options{})
	f.record("a.csv", "id,v\n1,b\n2.5,a\n", track.Options{})
	f.record("a.csv", "id,v\n1,c\n2.5,a\nX,a\n", track.Options{Types: []string{"id=text"}})
	if got := f.read("select id, v, dbt_valid_to is null from t order by all"); got != "1 a false\n1 b false\n1 c true\n2.5 a true\nX a true" {
		t.Errorf("a key that became text has the versions\n%s", got)
	}
}

func TestJSONThatLeavesOutNulls(t *testing.T) {
	f := newFolder(t)
	f.record("a", `{"id":1,"v":"x","items":[{"id":7}]}`+"\n"+`{"id":2}`, track.Options{})
	if c := f.record("a", `{"id":1,"items":[{"id":7}]}`, track.Options{}).Counts; c.Changed != 1 || c.Deleted != 1 || c.New != 0 {
		t.Errorf("counted %+v", c)
	}
}

func TestATypeComesFromTheWholeFile(t *testing.T) {
	f := newFolder(t)
	var text strings.Builder
	text.WriteString("id,v,w,padding\n")
	for i := range 50_000 {
		fmt.Fprintf(&text, "%d,%[1]d,%[1]d,%080d\n", i, 0)
	}
	f.record("a.csv", text.String()+"50000,007,0.5,x\n", track.Options{})
	if got := f.read("select v, w from t where id = 50000"); got != "007 0.5" {
		t.Errorf("the last row is %s", got)
	}
}

func TestRowsThatAreShortOrTotals(t *testing.T) {
	f := newFolder(t)
	f.record("a.csv", "id,v,w\n1,5\n2\n3,6,7\nTotal (3 rows),11,7\n\nExported by Kim\n", track.Options{Reading: source.Options{Totals: "skip"}})
	if got := f.read("select id, v, w from t order by id"); got != "1 5 NULL\n2 NULL NULL\n3 6 7" {
		t.Errorf("got\n%s", got)
	}
}

func TestARememberedEncodingYieldsToUTF8(t *testing.T) {
	f := newFolder(t)
	legacy := encoded(t, charmap.Windows1252, clean)
	f.record("a.csv", legacy, track.Options{Reading: source.Options{Encoding: "windows-1252"}})
	for _, content := range []string{clean, legacy} {
		if result := f.record("a.csv", content, track.Options{}); result.Unchanged != 3 {
			t.Errorf("counted %+v", result.Counts)
		}
	}
}

func TestRefusedFiles(t *testing.T) {
	const head = "id,n,d,t\n1,1,2026-01-31,\"two\nlines\"\n\n"
	for name, c := range map[string]struct{ content, want string }{
		"misfit.csv":       {head + "2,n/a,,x\n", `line 5: "n/a" in column "n" does not fit its type, integer; .*--type n=text`},
		"zeros.csv":        {head + "2,007,,x\n", `line 5: "007" in column "n"`},
		"rounded id.csv":   {head + "2,1.23457E+11,,x\n", `line 5: "1.23457E\+11" in column "n"`},
		"huge.csv":         {head + "2,1" + strings.Repeat("0", 40) + ",,x\n", `line 5: "10+" in column "n"`},
		"no such day.csv":  {head + "2,1,2026-02-30,x\n", `line 5: "2026-02-30" in column "d" does not fit its type, date`},
		"order.csv":        {head + "2,1,03/03/2026,x\n3,1,01/02/2026,x\n", `line 6: "01/02/2026" in column "d" .*--dates dmy or --dates mdy`},
		"two orders.csv":   {head + "2,1,13/03/2026,x\n3,1,01/22/2026,x\n", `line 6: "01/22/2026" .* mdy way`},
		"mark.csv":         {head + "2,\"1,234\",,x\n", `line 5: "1,234" in column "n" .*--decimal point or --decimal comma`},
		"mark 2.csv":       {"id;n;d;t\n2;1.234;;x\n", `line 2: "1.234" in column "n" .*--decimal`},
		"extra cell.csv":   {head + "2,1,,a,b\n3,1,,c\n4,1,,a,b,c,d\n", `lines 5 and 7 have more cells than the header has names \(4\)`},
		"extra empty.csv":  {"id,n,d,t\n1,1,,a\n2,1,,a,\n", `line 3 has more cells`},
		"cut off.csv":      {head + "2,1,2026-0", `line 5 ends the file after 3 of 4 cells`},
		"cut in cell.csv":  {head + "2,1,,\"a\nb\n", `line 5 opens a quote that is never closed`},
		"open quote.csv":   {"id,n,d,t\n1,1,,\"a\n2,1,,b\n", `line 2 opens a quote that is never closed`},
		"stray quote.csv":  {head + "2,1,,\"a\"b\n3,1,,c\n", `line 5 has a quote that does not end its cell`},
		"other column.csv": {"id,n,x\n1,1.250,\"1,2\"\n", `line 2: "1.250" in column "n" .*--decimal`},
		"joined.csv":       {"id,n,d,t\n1,1,,a\nid,n,d,t\n2,1,,a\n", `line 3 repeats the header`},
		"joined wider.csv": {"id,n\n1,1\nid,n,d,t\n2,1,,a\n", `lines 3 and 4 have more cells`},
		"swallowed.tsv":    {"id\tt\n1\t\"Big\n2\tb\n3\tpipe 12\"\n4\td\n", `line 2 opens a quote that runs over lines`},
		"remark.csv":       {"id,n,d,t\n1,1,,a\n\n(1 row affected)", `line 4 .* a remark`},
		"broken.xlsx":      {withSheetCutShort(t, workbook(t, nil, []any{"id"}, []any{1}, []any{2})), `workbook is damaged`},
		"totals.csv":       {"id,n,d,t\n1,1,,a\nTotal,1,,\n", `line 3 \("Total"\) looks like a row of totals`},
		"fenced.csv":       {"```csv\nid,n,d,t\n1,1,,a\n```\n", `line 4 is a Markdown code fence`},
		"twice.csv":        {"id,n,N\n", `columns 2 and 3 are both named "N"`},
		"latin.csv":        {head + "2,1,,K\xf6ln\n", `line 5 is not UTF-8.*--encoding`},
		"empty.csv":        {"", `the file is empty`},
		"blank.csv":        {"\n,,\n", `the file is empty`},
		"cut.csv.gz":       {gzipped(clean)[:60], `gzip file is damaged or cut off`},
		"old.xls":          {"\xd0\xcf\x11\xe0....", `save it as xlsx or CSV`},
		"cut.xlsx":         {workbook(t, nil, []any{"id"})[:900], `not an xlsx workbook`},
		"misfit.xlsx":      {workbook(t, nil, []any{"id", "t", "n"}, []any{1, "a\nb", 1}, nil, []any{2, "c", "#N/A"}), `row 4: "#N/A" in column "n"`},
		"cut.parquet":      {parquet(t, "select 1 as id")[:80], `not Parquet, or is damaged`},
		"misfit.parquet":   {parquet(t, "select 1 as id, 'x' as n"), `row 1: "x" in column "n"`},
		"misfit.json":      {"[\n{\"id\":1},\n\n{\"id\":2,\n\"n\":\"x\"}]", `line 4: "x" in column "n"`},
		"broken.jsonl":     {"{\"id\":1}\n{\"id\" 2}\n", `the row that starts on line 2 is not JSON`},
		"cut.jsonl":        {"{\"id\":1}\n{\"id\":2,\"n", `line 2 ends the file in the middle`},
		"cut.json":         {"[{\"id\":1},\n{\"id\":2}", `line 2 ends the file in the middle`},
		"scalars.json":     {"[{\"id\":1},\n7]", `line 2 has a value that is not an object`},
		"none.json":        {"[]", `the source is empty`},
		"none in it.json":  {`{"data": []}`, `the source is empty`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.record("first.csv", head, track.Options{})
			f.expectRefusal(name, c.content, c.want)
		})
	}
}
