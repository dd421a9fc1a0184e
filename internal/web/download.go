package web

import (
	"errors"
	"io"
	"mime"
	"net/http"

	"asof/internal/engine"
	"asof/internal/report"
)

type downloadFormat struct {
	extension, mediaType string
	// write refuses rows that do not fit, as a badAddress, before it writes any.
	write func(io.Writer, *spool) error
}

func downloadFormats() []downloadFormat {
	return []downloadFormat{
		{".csv", "text/csv; charset=utf-8", writeCSV},
		{".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", writeWorkbook},
	}
}

// writeCSV begins with a byte order mark, without which Excel misreads UTF-8.
func writeCSV(out io.Writer, rows *spool) error {
	if _, err := io.WriteString(out, "\uFEFF"); err != nil {
		return err
	}
	file := report.NewRows(report.CSV, out)
	return errors.Join(rows.replay(file), file.Close())
}

// download has all rows, and has closed the database, before it sends any. So a slow reader holds no lock.
func (s *site) download(format downloadFormat, view string, read func(*visit, engine.Sink) (name string, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var name string
		rows, err := newSpool()
		if err == nil {
			defer rows.discard()
			_, err = s.visit(r, view, ofHistory(func(v *visit) (_ any, err error) {
				name, err = read(v, rows)
				return nil, err
			}))
		}
		if err != nil {
			s.respond(w, r, view, nil, err)
			return
		}
		name = r.URL.Query().Get("history") + " " + name + format.extension
		w.Header().Set("Content-Type", format.mediaType)
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		if err := format.write(w, rows); errors.As(err, new(badAddress)) {
			w.Header().Del("Content-Disposition")
			s.respond(w, r, view, nil, err)
		} else if err != nil {
			panic(http.ErrAbortHandler) // so that the browser does not take a short file for whole
		}
	}
}
