package source

import (
	"cmp"
	"strings"
)

// shape is one way to spell a value. A cell has the first shape whose pattern it matches.
type shape struct {
	pattern string
	// number is set for a number, and formats for a date. They are strptime's,
	// for a date whose separators have become single spaces.
	number  bool
	formats []string
	// bare is set for what a cast reads as it stands.
	bare bool

	// shows is the decimal mark or the order of day and month that the spelling
	// proves. A spelling in doubt means something else under each; it is surveyed
	// under the one named here.
	shows, doubt string
	// weak spellings fit a column that has the type, but as often are a code or a
	// phone number. Alone they give no column its type.
	weak    bool
	boolean bool
	// floatOnly is set for the numbers that only a float has.
	floatOnly bool
}

// mark is the decimal mark under which the survey counts the shape's digits.
func (s shape) mark() string {
	return cmp.Or(s.shows, s.doubt, point)
}

const (
	digits    = `(0|[1-9]\d*)`
	lead      = `[1-9]\d{0,2}`
	spacer    = `[ '\x{A0}\x{202F}\x{2009}\x{2019}]`
	exponent  = `[eE][+-]?\d{1,3}`
	roundedID = `\d{1,5}E\+(1[1-9]|[2-9]\d)`

	over12  = `(1[3-9]|2\d|3[01])`
	upTo12  = `(0?[1-9]|1[0-2])`
	dash    = `[-/.]`
	month   = `[A-Za-z]{3,9}\.?`
	zone    = `( ?(Z|UTC|GMT|[+-]([01]\d|2[0-3])(:?[0-5]\d)?))?`
	hours   = `(T|,? +)\d{1,2}:\d\d`
	clock   = `(` + hours + `(:\d\d(\.\d{1,6}0*)?)?([ \x{202F}]?[AaPp][Mm])?` + zone + `)?`
	tooFine = hours + `:\d\d\.\d+` + zone
)

// sameDayAndMonth matches 1/1, 02/02 and so on, which need no order.
func sameDayAndMonth() string {
	var pairs []string
	for _, n := range strings.Fields("0?1 0?2 0?3 0?4 0?5 0?6 0?7 0?8 0?9 10 11 12") {
		pairs = append(pairs, n+dash+n)
	}
	return "(" + strings.Join(pairs, "|") + ")"
}

var (
	yearFirstFormats = []string{"%Y %m %d"}
	orderFormats     = map[string][]string{dayFirst: {"%d %m %Y"}, monthFirst: {"%m %d %Y"}}
)

// The common shapes come first, because each one tried costs time.
var shapes = []shape{
	{pattern: `-?(0|[1-9]\d{0,6}|[1-9]\d{8,})`, number: true, bare: true},
	{pattern: `\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):\d\d:\d\d(\.\d{1,6})?)?`, formats: yearFirstFormats, bare: true},
	{pattern: `-?` + lead + `\.\d{3}`, number: true, doubt: point},
	{pattern: `-?` + digits + `?\.\d+`, number: true, bare: true, shows: point},
	{pattern: `(?i:true|false)`, boolean: true},
	{pattern: `(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])`, number: true, formats: []string{"%Y%m%d"}},
	{pattern: `-?[1-9]\d{7}`, number: true, bare: true},

	// An IP address is no number with thousands marks.
	{pattern: `([12]?\d?\d\.){3}[12]?\d?\d`},
	// What a spreadsheet makes of a long id. The digits are gone, so it is no number.
	{pattern: `\d\.` + roundedID, number: true, floatOnly: true, shows: point},
	{pattern: `\d,` + roundedID, number: true, floatOnly: true, shows: comma},
	{pattern: `-?` + digits + `(\.\d+` + exponent + `|[eE][+-]\d{1,3})`, number: true, shows: point},
	{pattern: `-?` + lead + `,\d{3}`, number: true, doubt: comma},
	{pattern: `-?` + lead + `((,\d{2,3})+,\d{3}|((,\d\d)*(,\d{3})+|(` + spacer + `\d{3})+)\.\d+)`, number: true, shows: point},
	{pattern: `-?(` + digits + `|` + lead + `((\.|` + spacer + `)\d{3})+),\d+(` + exponent + `)?`, number: true, shows: comma},
	{pattern: `-?` + lead + `(\.\d{3}){2,}`, number: true, shows: comma, weak: true},
	{pattern: `-?` + lead + `( \d{3}){2,}|\+` + digits + `|-?` + digits + exponent, number: true, weak: true},
	{pattern: `-?` + lead + `(` + spacer + `\d{3})+`, number: true},
	{pattern: `\+` + digits + `\.\d+`, number: true, shows: point, weak: true},
	{pattern: `(?i:[+-]?(nan|inf|infinity))`, number: true, floatOnly: true},

	{pattern: `\d{4}[-/]\d{1,2}[-/]\d{1,2}` + clock, formats: yearFirstFormats},
	{pattern: `\d{4}` + dash + `\d{1,2}` + dash + `\d{1,2}(` + clock + `|` + tooFine + `)`, formats: yearFirstFormats, weak: true},
	{pattern: over12 + dash + upTo12 + dash + `\d{4}` + clock, formats: orderFormats[dayFirst], shows: dayFirst},
	{pattern: upTo12 + dash + over12 + dash + `\d{4}` + clock, formats: orderFormats[monthFirst], shows: monthFirst},
	{pattern: sameDayAndMonth() + dash + `\d{4}` + clock, formats: orderFormats[dayFirst]},
	{pattern: upTo12 + dash + upTo12 + dash + `\d{4}` + clock, formats: orderFormats[dayFirst], doubt: dayFirst},
	{
		pattern: `(\d{1,2}\.?[ /-]` + month + `|` + month + `[ /-]\d{1,2}),?[ /-]\d{4}` + clock,
		formats: []string{"%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"},
	},
}
