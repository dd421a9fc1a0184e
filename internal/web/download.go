package web

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"time"

	"asof/internal/engine"
	"asof/internal/report"
)

// rowFile writes rows in one format.
type rowFile interface {
	engine.Sink
	Close() error
}

type downloadFormat struct {
	extension, mediaType string
	begin                func(io.Writer) (rowFile, error)
}

func downloadFormats() []downloadFormat {
	return []downloadFormat{
		{".csv", "text/csv; charset=utf-8", beginCSV},
		{".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", beginWorkbook},
	}
}

// beginCSV writes a byte order mark, without which Excel misreads UTF-8.
func beginCSV(out io.Writer) (rowFile, error) {
	_, err := io.WriteString(out, "\uFEFF")
	return report.NewRows(report.CSV, out), err
}

// download writes the whole file before it sends any. So a slow reader holds no lock, and a failure is no short file.
func (s *site) download(format downloadFormat, view string, rows func(*visit, engine.Sink) (name string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		file, err := os.CreateTemp("", "asof-download-")
		if err != nil {
			s.respond(w, r, view, nil, err)
			return
		}
		defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
		var name string
		out, err := format.begin(file)
		if err == nil {
			_, err = s.visit(r, view, ofHistory(func(v *visit) (_ any, err error) {
				name, err = rows(v, out)
				return nil, err
			}))
			err = errors.Join(err, out.Close())
		}
		if err != nil {
			s.respond(w, r, view, nil, err)
			return
		}
		name = r.URL.Query().Get("history") + " " + name + format.extension
		w.Header().Set("Content-Type", format.mediaType)
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		http.ServeContent(w, r, "", time.Time{}, file)
	}
}
