package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"asof/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"asof": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the files in testdata. $EXAMPLES is the project's examples folder.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { env.Setenv("EXAMPLES", examples); return nil },
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
	})
}

// expectStatus is "status N PROGRAM ARGS...". It also fails on a panic or a bare database error.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	for _, sign := range []string{"goroutine ", "Binder Error", "Conversion Error", "Invalid Input Error", "Catalog Error"} {
		if strings.Contains(ts.ReadFile("stderr"), sign) {
			ts.Fatalf("standard error has %q", sign)
		}
	}
}
