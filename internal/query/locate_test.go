package query_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"asof/internal/engine/duckdb"
	"asof/internal/query"
)

func TestALocatorFindsWhatAScanFindsAfterEveryWrite(t *testing.T) {
	path, locator := filepath.Join(t.TempDir(), "parts.duckdb"), &duckdb.Locator{Folder: t.TempDir()}
	opened := func(readOnly bool, use func(database)) {
		db, err := duckdb.Open(t.Context(), path, duckdb.Options{ReadOnly: readOnly})
		d := database{t: t}
		d.must(err)
		d.Session, err = db.Session(t.Context())
		d.must(err)
		defer func() { d.must(errors.Join(d.Close(), db.Close())) }()
		use(d)
	}
	const id = "00000000-0000-0000-0000-00000000000a"
	check := func(want ...string) {
		if info, err := os.Stat(path); err == nil && info.ModTime().Nanosecond() == 0 {
			t.Skip("this file system keeps whole seconds, so a locator does not trust a file that was just written")
		}
		opened(true, func(d database) {
			h := d.foreign("parts", query.Layout{}, "maker", "n", "id")
			h.UseLocator(locator)
			var found []string
			for _, key := range [][]string{{"it's", "1", id}, {"IT'S", "1", id}, {"NULL", "1", id}, {"it's", "x", id}, {"often", "1", id}, {"none", "1", id}} {
				versions, err := h.Versions(t.Context(), key)
				d.must(err)
				found = append(found, fmt.Sprint(len(versions)))
			}
			d.expect("versions", found, want...)
			if files, err := os.ReadDir(locator.Folder); err != nil || len(files) != 1 {
				t.Errorf("the locator keeps %v (%v), and not one file", files, err)
			}
		})
	}
	version := func(maker string, year int) string {
		return fmt.Sprintf("(%s, 1, '%s', '%d-01-01', '%d-01-01')", maker, id, year, year+1)
	}
	opened(false, func(d database) {
		d.table("parts", "maker text collate nocase, n smallint, id uuid, valid_from date, valid_to date")
		for year := range 40 {
			d.exec("insert into parts values " + version("'often'", 1950+year))
		}
		d.exec("insert into parts values " + version("'it''s'", 2020) + "," + version("'IT''S'", 2020) + "," + version("null", 2020))
	})
	check("1", "1", "1", "0", "40", "0")
	opened(false, func(d database) {
		d.exec("delete from parts where valid_from < '1985-01-01'; insert into parts values " + version("'it''s'", 2021))
	})
	check("2", "1", "1", "0", "5", "0")
}
