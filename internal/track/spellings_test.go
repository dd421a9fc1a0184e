package track_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"asof/internal/track"
)

// locale spells numbers and times as a spreadsheet somewhere would.
type locale struct{ separator, thousands, mark, layout string }

var locales = []locale{
	{",", "", ".", "2006-01-02 15:04:05"},
	{",", ",", ".", "1/2/2006 3:04:05 PM"},
	{";", ".", ",", "02.01.2006 15:04:05"},
	{";", "\u00a0", ",", "02/01/2006 15:04:05"},
	{";", "'", ".", "2 Jan 2006 15:04:05"},
	{"\t", "", ",", "2006/01/02 15:04:05"},
}

func (l locale) number(thousandths int) string {
	whole := fmt.Sprint(thousandths / 1000)
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + l.thousands + whole[at:]
	}
	return strings.TrimSuffix(whole+l.mark+strings.TrimRight(fmt.Sprintf("%03d", thousandths%1000), "0"), l.mark)
}

// A file is read right or refused with the flag that settles it. It is never misread.
func TestRandomSpellings(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, f := rand.New(rand.NewPCG(seed, 0)), newFolder(t)
			for range 3 {
				l := locales[random.IntN(len(locales))]
				lines, want := []string{strings.Join([]string{"id", "n", "at"}, l.separator)}, []string{}
				for id := range 1 + random.IntN(3) {
					step := []int{1, 10, 1000}[random.IntN(3)]
					n := step * random.IntN([]int{99, 9999, 9999999}[random.IntN(3)])
					at := time.Date(2025, 1, 1, 0, 0, random.IntN(365*86400), 0, time.UTC)
					lines = append(lines, fmt.Sprintf(`%d%s"%s"%[2]s%[4]s`, id, l.separator, l.number(n), at.Format(l.layout)))
					want = append(want, fmt.Sprint(n, " ", at.Format(time.DateTime)))
				}
				content := strings.Join(lines, "\n") + "\n"
				if _, err := f.try("a.csv", content, track.Options{}); err != nil {
					if !strings.Contains(err.Error(), "tells which") {
						t.Fatalf("%s: %v", content, err)
					}
					continue
				}
				got := f.read(`select (n::decimal(30,3) * 1000)::bigint, "at" from t where dbt_valid_to is null order by id`)
				if got != strings.Join(want, "\n") {
					t.Fatalf("%swas read as\n%s\nwant\n%s", content, got, strings.Join(want, "\n"))
				}
			}
		})
	}
}
