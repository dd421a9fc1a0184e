package track

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"asof/internal/history"
)

const (
	gap       = `[-_. ]`
	year      = `(?P<year>(?:19|20)\d\d)`
	monthName = `(?P<name>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)`
	clock     = `(?:(?:t|` + gap + `+(?:at )?)(?:` + halfDay + `|` + fullDay + `))?`
	halfDay   = `(?P<hour>0?\d|1[0-2])(?:[-_.:]?(?P<minute>[0-5]\d)(?:[-_.:]?(?P<second>[0-5]\d))?)?[_ \x{202F}]?(?P<half>[ap])m`
	fullDay   = `(?P<hour>[01]\d|2[0-3])[-_.:h]?(?P<minute>[0-5]\d)(?:` + offset + `|[-_.:]?(?P<second>[0-5]\d)(?:\.\d{3,9})?)?(?:z|` + offset + `)?`
	// A minus sign is as often a mere joint, so it counts only before hh:mm.
	offset = `(?P<east>\+\d\d)[:_]?(?P<beyond>\d\d)?|(?P<east>-\d\d):(?P<beyond>\d\d)`
)

// datePatterns are tried in order, so that the one that reads the most comes first.
var datePatterns = []string{
	`(?:^|\D)(` + year + `(?P<gap1>` + gap + `)(?P<month>\d\d?)(?P<gap2>` + gap + `)(?P<day>\d\d?)` + clock + `)(?:\D|$)`,
	`(?:^|\D)(` + year + `(?P<month>[01]\d)(?P<day>[0-3]\d)(?:(?P<hour>[01]\d|2[0-3])(?P<minute>[0-5]\d)(?P<second>[0-5]\d)?|` + clock + `))(?:\D|$)`,
	`(?:^|\D)((?P<first>\d\d?)` + gap + `(?P<next>\d\d?)` + gap + year + clock + `)(?:\D|$)`,
	`(?:^|\D)((?P<day>\d\d?)` + gap + `?` + monthName + gap + `?` + year + `)(?:\D|$)`,
	`(?:^|\PL)(` + monthName + `(?:` + gap + `(?P<day>\d\d?),?)?` + gap + `?` + year + `)(?:\D|$)`,
	`(?:^|\D)(` + year + gap + `?` + monthName + `(?:` + gap + `(?P<day>\d\d?))?)(?:[^\pL\d]|$)`,
	`(?:^|\D)(` + year + gap + `?w(?P<week>\d\d))(?:\D|$)`,
	`(?:^|` + gap + `)((?P<short>\d\d` + gap + `(?:\d\d|` + monthName + `)` + gap + `\d\d))(?:` + gap + `|$)`,
	`(?:^|\D)(` + year + gap + `?q(?P<quarter>[1-4]))(?:\D|$)`,
	`(?:^|\PL)(q(?P<quarter>[1-4])` + gap + `?` + year + `)(?:\D|$)`,
	`(?:^|\D)(` + year + `(?:` + gap + `(?P<month>\d\d?)|(?P<month>0[1-9]|1[0-2])))(?:\D|$)`,
	`(?:^|` + gap + `)((?P<month>0[1-9]|1[0-2])` + gap + year + `)(?:\D|$)`,
	`(?:^|` + gap + `)(` + year + `)$`,
	`^(` + year + `)` + gap,
}

var (
	extensions = regexp.MustCompile(`(\.[a-z][a-z0-9]{1,6})?(\.gz)?$`)
	copyNumber = regexp.MustCompile(` ?\(\d{1,2}\)$`)
	notInName  = regexp.MustCompile(`[^\pL\pM\pN]+`)
)

var errNoSuchDate = errors.New("does not exist; rename the file, or give --at")

// TableName makes a name that needs no quotes in most cases: lower case, with words joined by _.
func TableName(words string) string {
	return strings.Trim(notInName.ReplaceAllString(norm.NFC.String(strings.ToLower(words)), "_"), "_")
}

// fileNames reads tables and times from the names of files.
type fileNames struct {
	// dates is dmy or mdy, if the user said which.
	dates    string
	patterns []*regexp.Regexp
}

// read returns the table that a file's name stands for, and the time in it or the zero Moment.
// A fault in the time does not keep it from returning the table.
func (n *fileNames) read(path string) (table string, at history.Moment, err error) {
	stem := copyNumber.ReplaceAllString(extensions.ReplaceAllString(strings.ToLower(filepath.Base(path)), ""), "")
	for i, source := range datePatterns {
		if i == len(n.patterns) {
			n.patterns = append(n.patterns, regexp.MustCompile(source))
		}
		match := n.patterns[i].FindStringSubmatchIndex(stem)
		if match == nil {
			continue
		}
		parts := map[string]string{}
		for group, name := range n.patterns[i].SubexpNames() {
			if match[2*group] >= 0 {
				parts[name] = stem[match[2*group]:match[2*group+1]]
			}
		}
		if parts["gap1"] != parts["gap2"] {
			continue // a year that stands before another date
		}
		start, end := match[2], match[3]
		if at, err = n.moment(parts); err != nil {
			err = fmt.Errorf("the date in its name, %s, %w", stem[start:end], err)
		}
		return TableName(stem[:start] + "_" + stem[end:]), at, err
	}
	return TableName(stem), history.Moment{}, nil
}

func (n *fileNames) moment(parts map[string]string) (history.Moment, error) {
	number := func(name, otherwise string) int {
		value, _ := strconv.Atoi(cmp.Or(parts[name], otherwise))
		return value
	}
	month, day := number("month", "1"), number("day", "1")
	switch first, next := number("first", ""), number("next", ""); {
	case parts["short"] != "":
		return history.Moment{}, errors.New("has a year of two digits, so it can be read in several ways; write it as in 2026-05-31, or give --at")
	case parts["week"] != "":
		fourth := time.Date(number("year", ""), time.January, 4, 0, 0, 0, 0, time.UTC) // always in week 1
		monday := fourth.AddDate(0, 0, 7*(number("week", "")-1)-(int(fourth.Weekday())+6)%7)
		if _, week := monday.ISOWeek(); week != number("week", "") {
			return history.Moment{}, errNoSuchDate
		}
		return history.WallClock(monday), nil
	case parts["name"] != "":
		month = strings.Index("janfebmaraprmayjunjulaugsepoctnovdec", parts["name"][:3])/3 + 1
	case parts["quarter"] != "":
		month = 3*number("quarter", "") - 2
	case parts["first"] == "":
	case first > 12 || first == next || next <= 12 && n.dates == "dmy":
		day, month = first, next
	case next > 12 || n.dates == "mdy":
		month, day = first, next
	default:
		return history.Moment{}, errors.New("may have its day or its month first; say --dates dmy or --dates mdy, or give --at")
	}
	hour := number("hour", "")
	if half := parts["half"]; half != "" {
		hour = hour%12 + 12*strings.Index("ap", half)
	}
	t := time.Date(number("year", ""), time.Month(month), day, hour, number("minute", ""), number("second", ""), 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return history.Moment{}, errNoSuchDate
	}
	if ahead, err := time.ParseDuration(parts["east"] + "h" + cmp.Or(parts["beyond"], "0") + "m"); err == nil {
		return history.Instant(t.Add(-ahead)), nil
	}
	return history.WallClock(t), nil
}
