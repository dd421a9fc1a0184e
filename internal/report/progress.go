package report

import (
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Progress is a bar for work of several steps. It shows only on a terminal.
type Progress struct{ bar *progressbar.ProgressBar }

// NewProgress draws on out.
func NewProgress(out io.Writer, steps int) Progress {
	return Progress{progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetVisibility(steps > 1 && isTerminal(out)),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(24),
	)}
}

// Show draws the bar with that many steps done, and the name of the next.
func (p Progress) Show(done int, next string) {
	p.bar.Describe(Printable(next))
	_ = p.bar.Set(done) // a bar that cannot be drawn must not stop the work
}

// Hide clears the bar's line for other output.
func (p Progress) Hide() { _ = p.bar.Clear() }

func isTerminal(out io.Writer) bool {
	file, isFile := out.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}
