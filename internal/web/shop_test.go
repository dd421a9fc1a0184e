package web_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"

	"asof/internal/cli"
)

// TestMain puts asof on the PATH. The site runs as a process of its own, as the lock on a file needs.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"asof": func() { os.Exit(cli.Main()) }})
}

// shop is a folder with the files of testdata/shop.txtar, tracked.
type shop struct {
	*testing.T
	folder string
	flags  []string
}

func newShop(t *testing.T, flags ...string) shop {
	s := shop{t, t.TempDir(), flags}
	archive, err := txtar.ParseFile("testdata/shop.txtar")
	s.must(err)
	for _, file := range archive.Files {
		for id := 101; id <= 220 && strings.HasPrefix(file.Name, "accounts"); id++ {
			file.Data = fmt.Appendf(file.Data[:len(file.Data):len(file.Data)], "%d,Account %[1]d,free,0.00,\n", id)
		}
		s.write(file.Name, string(file.Data))
	}
	s.asof("track", "accounts-2026-01.csv", "accounts-2026-02.csv", "accounts-2026-03.csv", "--key", "id", "--expect-every", "4 weeks")
	return s
}

func (s shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shop) write(name, content string) {
	s.must(os.WriteFile(filepath.Join(s.folder, name), []byte(content), 0o600))
}

func (s shop) command(args ...string) *exec.Cmd {
	command := exec.Command("asof", append(args, s.flags...)...)
	command.Dir = s.folder
	return command
}

func (s shop) asof(args ...string) {
	s.Helper()
	if output, err := s.command(args...).CombinedOutput(); err != nil {
		s.Fatalf("asof %s: %v\n%s", args, err, output)
	}
}

// serve returns the site's address, and expects an interrupt to end it well.
func (s shop) serve(args ...string) string {
	server := s.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	var said strings.Builder
	server.Stderr = &said
	printed, err := server.StdoutPipe()
	s.must(errors.Join(err, server.Start()))
	address, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		s.Fatalf("asof serve: %v\n%s", server.Wait(), &said)
	}
	s.Cleanup(func() {
		if runtime.GOOS == "windows" { // which cannot send an interrupt
			_, _ = server.Process.Kill(), server.Wait()
		} else if err := errors.Join(server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			s.Errorf("asof serve: %v\n%s", err, &said)
		}
	})
	return strings.TrimSpace(address)
}

// ask sends a request with headers, given as names and values in turn, and expects a status.
func (s shop) ask(method, address string, status int, headers ...string) string {
	s.Helper()
	request, err := http.NewRequestWithContext(s.Context(), method, address, nil)
	s.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	body, err := io.ReadAll(response.Body)
	s.must(errors.Join(err, response.Body.Close()))
	page := string(body)
	if _, content, isPage := strings.Cut(page, "<main"); isPage {
		page = content
	}
	if response.StatusCode != status {
		s.Fatalf("%s %s: status %d, want %d\n%s", method, address, response.StatusCode, status, page)
	}
	return page
}

func (s shop) get(address string, status int, holds ...string) string {
	s.Helper()
	page := s.ask(http.MethodGet, address, status)
	for _, text := range holds {
		if !strings.Contains(page, text) {
			s.Errorf("%s lacks %q:\n%s", address, text, page)
		}
	}
	return page
}
