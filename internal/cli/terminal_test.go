//go:build unix

package cli_test

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestColourIsForATerminalThatWantsIt(t *testing.T) {
	for _, c := range []struct {
		name                  string
		onTerminal, hasColour bool
		env                   []string
	}{
		{name: "a terminal", onTerminal: true, hasColour: true},
		{name: "NO_COLOR", onTerminal: true, env: []string{"NO_COLOR=1"}},
		{name: "a pipe"},
	} {
		command := exec.Command("asof", "sql", "--db", ":memory:", "select 1 as heading")
		command.Env = append(c.env, "TERM=xterm-256color", "PATH="+os.Getenv("PATH"))
		var shown []byte
		var err error
		if c.onTerminal {
			shown, err = onTerminal(command)
		} else {
			shown, err = command.Output()
		}
		if err != nil || !strings.Contains(string(shown), "heading") || strings.Contains(string(shown), "\x1b[") != c.hasColour {
			t.Errorf("%s shows %q (%v)", c.name, shown, err)
		}
	}
}

func onTerminal(command *exec.Cmd) ([]byte, error) {
	terminal, err := pty.Start(command)
	if err != nil {
		return nil, err
	}
	defer func() { _ = terminal.Close() }()
	shown, _ := io.ReadAll(terminal) // on Linux, the end comes as an error
	return shown, command.Wait()
}
