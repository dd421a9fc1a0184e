package source

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/text/encoding/htmlindex"
)

// Options settle what a file leaves open. The ledger stores them as JSON.
type Options struct {
	Encoding string `json:"encoding,omitempty"`
	Sheet    string `json:"sheet,omitempty"`
	// Decimal is point or comma, and Dates is dmy or mdy.
	Decimal string `json:"decimal,omitempty"`
	Dates   string `json:"dates,omitempty"`
	// Totals is skip or keep, for a last row that looks like one.
	Totals string `json:"totals,omitempty"`
	// Null has the texts that mean no value, beside the empty one.
	Null []string `json:"null,omitempty"`
}

// The values of Options.
const (
	point      = "point"
	comma      = "comma"
	dayFirst   = "dmy"
	monthFirst = "mdy"
	skipTotals = "skip"
	keepTotals = "keep"
)

// Validate names the flag of an option that has no such value.
func (o Options) Validate() error {
	for _, choice := range [][]string{
		{"--decimal", o.Decimal, point, comma},
		{"--dates", o.Dates, dayFirst, monthFirst},
		{"--totals", o.Totals, skipTotals, keepTotals},
	} {
		if choice[1] != "" && !slices.Contains(choice[2:], choice[1]) {
			return fmt.Errorf("%s is %q; choose %s or %s", choice[0], choice[1], choice[2], choice[3])
		}
	}
	if _, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8")); err != nil {
		return fmt.Errorf("--encoding is %q, which is not known; try windows-1252, utf-16le, shift_jis or another name that browsers use", o.Encoding)
	}
	return nil
}

// How has the options of this call and those that earlier calls left. A file may
// have been saved another way since then, so what it shows outranks the remembered ones.
type How struct {
	Given, Remembered Options
}

// Merged returns the options to remember from now on.
func (h How) Merged() Options {
	given, merged := h.Given, h.Remembered
	merged.Encoding = cmp.Or(given.Encoding, merged.Encoding)
	merged.Sheet = cmp.Or(given.Sheet, merged.Sheet)
	merged.Decimal = cmp.Or(given.Decimal, merged.Decimal)
	merged.Dates = cmp.Or(given.Dates, merged.Dates)
	merged.Totals = cmp.Or(given.Totals, merged.Totals)
	if given.Null != nil {
		merged.Null = given.Null
	}
	return merged
}
