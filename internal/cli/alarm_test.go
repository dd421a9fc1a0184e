package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestAlarms gives the script $HOOK, a webhook that leaves what it gets in notice.json, and fails under /broken.
func TestAlarms(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files:               []string{"testdata/alarms/alarms.txtar"},
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if r.URL.Path == "/broken" || os.WriteFile(filepath.Join(env.WorkDir, "notice.json"), body, 0o600) != nil {
					w.WriteHeader(http.StatusForbidden)
				}
			}))
			env.Defer(server.Close)
			env.Setenv("HOOK", server.URL)
			return nil
		},
	})
}
