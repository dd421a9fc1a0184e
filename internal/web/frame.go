package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"asof/internal/report"
)

//go:embed pages
var files embed.FS

// templates are parsed on first use, which keeps them out of the start of other commands.
var templates = sync.OnceValue(func() *template.Template {
	all := template.New("")
	all.Funcs(template.FuncMap{
		"view": func(f frame) (template.HTML, error) {
			var page strings.Builder
			err := all.ExecuteTemplate(&page, f.View, f)
			return template.HTML(page.String()), err
		},
		"styles": func() (template.CSS, error) {
			styles, err := files.ReadFile("pages/page.css")
			return template.CSS(styles), err
		},
		"list":     func(items ...any) []any { return items },
		"policy":   func() string { return contentPolicy },
		"grouped":  grouped,
		"counted":  counted,
		"sentence": sentence,
		"text":     shortened,
		"minute":   func(t time.Time) string { return strings.TrimSuffix(t.Format("2006-01-02 15:04"), " 00:00") },
		"lines":    report.PrintableLines,
		"percent":  func(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) },
		"key":      func(parts []string) string { return shortened(strings.Join(parts, ", ")) },
	})
	return template.Must(all.ParseFS(files, "pages/*.html"))
})

// Wrote reports whether a page is one of asof's.
func Wrote(page []byte) bool {
	return bytes.Contains(page, []byte(`<meta name="generator" content="asof">`))
}

// frame is what surrounds every view.
type frame struct {
	// View names the template, which gets the frame too.
	View    string
	Here    link
	Data    any
	Problem string
	// IsServed is not set for a page that stands alone.
	IsServed bool
}

type tab struct {
	Title     string
	To        link
	IsCurrent bool
}

// History is the name of the one that is shown, if any.
func (f frame) History() string { return f.Here.Get("history") }

func (f frame) Tabs() (tabs []tab) {
	for _, t := range [][]string{{"Table", "table"}, {"Timeline", "search", "timeline"}, {"Changes", "changes"}, {"Impact", "impact"}, {"Runs", "runs"}} {
		tabs = append(tabs, tab{t[0], f.Here.To(t[1]), t[1] == f.Here.view || t[len(t)-1] == f.Here.view})
	}
	return tabs
}

func (f frame) write(out io.Writer) error { return templates().ExecuteTemplate(out, "frame", f) }

func (f frame) send(w http.ResponseWriter, status int) {
	var page bytes.Buffer
	if err := f.write(&page); err != nil {
		http.Error(w, "asof could not draw this page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = page.WriteTo(w) // fails only if the visitor has gone
}
