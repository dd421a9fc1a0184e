package report

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// How long work may be silent before it gives a sign, and how often the sign is renewed.
const (
	terminalPatience = 500 * time.Millisecond
	logPatience      = time.Minute
	frameTime        = 100 * time.Millisecond
	longestStep      = 56
)

// Progress tells that silent work goes on: by a spinner on a terminal, and by a plain line now and then in a log.
// All output must pass through Around, so that the spinner makes way for it.
type Progress struct {
	out io.Writer
	// spinner is nil for a log.
	spinner *progressbar.ProgressBar

	mutex           sync.Mutex
	step            string
	began, lastSign time.Time
	// isMidLine is set while a question waits for its answer, or a row for its end.
	isDrawn, isMidLine bool
}

// NewProgress shows nothing until Start.
func NewProgress(out io.Writer) *Progress {
	return newProgress(out, IsTerminal(out) && os.Getenv("TERM") != "dumb")
}

func newProgress(out io.Writer, onTerminal bool) *Progress {
	p := &Progress{out: out}
	if onTerminal {
		p.spinner = progressbar.NewOptions(-1, progressbar.OptionSetWriter(out), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	return p
}

// Start watches over the work of this name until stop is called.
func (p *Progress) Start(work string) (stop func()) {
	p.step, p.began, p.lastSign = work, time.Now(), time.Now()
	done := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for frames := time.Tick(frameTime); ; {
			select {
			case <-frames:
				p.show()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		watching.Wait()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.hide()
	}
}

// Step names what is being done, with so many of all steps behind.
func (p *Progress) Step(name string, done, all int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.step = Clipped(Printable(name), longestStep); all > 1 {
		p.step += fmt.Sprintf(", %d of %d done", done, all)
	}
}

// show ignores errors, since a sign that cannot be given must not stop the work.
func (p *Progress) show() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	silence, took := time.Since(p.lastSign), time.Since(p.began).Truncate(time.Second)
	switch {
	case p.isMidLine:
	case p.spinner == nil && silence >= logPatience:
		_, _ = fmt.Fprintf(p.out, "still at work after %s: %s\n", took, p.step)
		p.lastSign = time.Now()
	case p.spinner != nil && silence >= terminalPatience:
		p.spinner.Describe(fmt.Sprintf("%s (%s)", p.step, took))
		_ = p.spinner.Add(1)
		p.isDrawn = true
	}
}

func (p *Progress) hide() {
	if p.isDrawn {
		_ = p.spinner.Clear()
		p.isDrawn = false
	}
}

// Around returns out, made safe to write to while the spinner turns.
func (p *Progress) Around(out io.Writer) io.Writer { return output{out, p} }

type output struct {
	to       io.Writer
	progress *Progress
}

// Write holds the lock throughout, so nothing is drawn over a pager that has stopped reading.
func (o output) Write(text []byte) (int, error) {
	p := o.progress
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.hide()
	n, err := o.to.Write(text)
	if n > 0 {
		p.lastSign, p.isMidLine = time.Now(), text[n-1] != '\n'
	}
	return n, err
}

// beneath is what a writer of Around writes to.
func beneath(out io.Writer) io.Writer {
	if o, isOutput := out.(output); isOutput {
		return o.to
	}
	return out
}

// IsTerminal reports that a person reads what is written to out.
func IsTerminal(out io.Writer) bool {
	file, isFile := beneath(out).(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
