package report

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// watched gives work a Progress on a clock that only Sleep moves, and returns all that was written.
func watched(t *testing.T, onTerminal bool, work func(p *Progress, out io.Writer)) string {
	var screen strings.Builder
	synctest.Test(t, func(*testing.T) {
		p := newProgress(&screen, onTerminal)
		defer p.Start("asof track")()
		work(p, p.Around(&screen))
	})
	return screen.String()
}

func TestALogGetsAPlainLineForEachSilentMinute(t *testing.T) {
	got := watched(t, false, func(p *Progress, out io.Writer) {
		time.Sleep(90 * time.Second)
		_, _ = io.WriteString(out, "a.csv recorded\n")
		p.Step("b.csv", 1, 2)
		time.Sleep(70 * time.Second)
	})
	want := "still at work after 1m0s: asof track\na.csv recorded\nstill at work after 2m30s: b.csv, 1 of 2 done\n"
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheSpinnerMakesWayForOutput(t *testing.T) {
	got := watched(t, true, func(_ *Progress, out io.Writer) {
		time.Sleep(2050 * time.Millisecond)
		_, _ = io.WriteString(out, "recorded\n")
	})
	if !strings.Contains(got, "asof track (2s)") || !strings.HasSuffix(got, " \rrecorded\n") {
		t.Errorf("got %q", got)
	}
}

func TestQuickWorkAndAQuestionGetNoSpinner(t *testing.T) {
	const question = "Undo this? [y/N] "
	got := watched(t, true, func(_ *Progress, out io.Writer) {
		time.Sleep(terminalPatience / 2)
		_, _ = io.WriteString(out, question)
		time.Sleep(time.Minute)
	})
	if got != question {
		t.Errorf("got %q", got)
	}
}
