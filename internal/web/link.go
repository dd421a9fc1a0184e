package web

import (
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"asof/internal/history"
	"asof/internal/query"
)

const pageSize = 50

// link is a view and all that it shows. It is relative, since every view stands in the same folder.
type link struct {
	view string
	url.Values
}

func (l link) String() string {
	if len(l.Values) == 0 {
		return "./" + l.view
	}
	return "./" + l.view + "?" + l.Encode()
}

// With sets parameters, given as names and values in turn, and goes back to the first page. An empty value removes one.
func (l link) With(pairs ...string) link {
	values := url.Values{}
	maps.Copy(values, l.Values)
	values.Del("page")
	for i := 0; i < len(pairs); i += 2 {
		if values.Del(pairs[i]); pairs[i+1] != "" {
			values.Set(pairs[i], pairs[i+1])
		}
	}
	return link{l.view, values}
}

// As keeps the parameters for another view.
func (l link) As(view string) link { return link{view, l.With().Values} }

// To is a fresh view of the same history.
func (l link) To(view string, pairs ...string) link {
	return link{view: view}.With("history", l.Get("history")).With(pairs...)
}

// Timeline leads to a key, with a time marked.
func (l link) Timeline(key []string, at string) link {
	to := l.To("timeline", "at", at)
	to.Values["key"] = key
	return to
}

// badAddress is a parameter that cannot be read.
type badAddress struct{ error }

func badAddressf(format string, args ...any) error { return badAddress{fmt.Errorf(format, args...)} }

// moment is now if the parameter is empty.
func (l link) moment(name string) (history.Moment, error) {
	if strings.TrimSpace(l.Get(name)) == "" {
		return history.Moment{}, nil
	}
	moment, err := history.ParseMoment(l.Get(name))
	if err != nil {
		return moment, badAddressf("%q is not a date; write it like 2026-05-31, or 2026-05-31 14:30", l.Get(name))
	}
	return moment, nil
}

// page is the first for anything but a later page's number.
func (l link) page() query.Page {
	number, err := strconv.ParseInt(l.Get("page"), 10, 32)
	if err != nil || number < 1 {
		number = 1
	}
	return query.Page{Skip: int(number-1) * pageSize, Size: pageSize}
}

// pager leads to the pages around one.
type pager struct {
	// First and Last count from 1.
	First, Last, Total int64
	// IsMore is set if Total is only a lower bound.
	IsMore         bool
	Previous, Next string
}

func (l link) pager(shown int, total int64) pager {
	skip := l.page().Skip
	number := skip/pageSize + 1
	p := pager{First: int64(skip + 1), Last: int64(skip + shown), Total: total}
	if number > 1 {
		p.Previous = l.With("page", strconv.Itoa(number-1)).String()
	}
	if p.Last < total && shown > 0 {
		p.Next = l.With("page", strconv.Itoa(number+1)).String()
	}
	return p
}
