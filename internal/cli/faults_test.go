//go:build linux

package cli_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A full disk is stood in for by a limit on the size of files, which fails a write in the same places and needs no rights.
func (s *site) faults() map[string]fault {
	if s.server == nil {
		return map[string]fault{"kill -9": killAtSomeTime, "a full disk": limitOwnFiles}
	}
	return map[string]fault{"kill -9": killAtSomeTime, "a cut connection": cutConnection, "a full disk": limitServersFiles}
}

func killAtSomeTime(s *site, usual effort, chance *rand.Rand, args []string) outcome {
	command := s.command(args...)
	return run(command, func(func() string) {
		time.Sleep(time.Duration(float64(usual.time) * max(chance.Float64(), chance.Float64()))) // the writes come late
		_ = command.Process.Kill()                                                               // if it has ended, the status tells
	})
}

// limitOwnFiles hits the log of a commit with a small limit, and the database's file with a large one.
func limitOwnFiles(s *site, usual effort, chance *rand.Rand, args []string) outcome {
	return s.runWithFilesUpTo(chance.Int64N(usual.size>>chance.IntN(8)), args)
}

func (s *site) runWithFilesUpTo(limit int64, args []string) outcome {
	command := s.command(args...)
	script := fmt.Sprintf(`trap '' XFSZ; exec prlimit --fsize=%d "$@"`, limit)
	limited := exec.CommandContext(s.Context(), "sh", append([]string{"-c", script, "sh"}, command.Args...)...)
	limited.Dir, limited.Env = command.Dir, command.Env
	return run(limited, nil)
}

// someMessage favours the last ones, around the commit.
func someMessage(usual effort, chance *rand.Rand) int {
	return usual.messages - chance.IntN(max(1, usual.messages>>(3*chance.IntN(2))))
}

// cutConnection lets the server have a message, and the client no answer.
func cutConnection(s *site, usual effort, chance *rand.Rand, args []string) outcome {
	last := someMessage(usual, chance)
	defer s.relay.watch(func(message int) bool { return message < last })()
	return run(s.command(args...), nil)
}

// limitServersFiles limits the process that serves the run. If that cannot write its log, the whole server starts again.
func limitServersFiles(s *site, usual effort, chance *rand.Rand, args []string) outcome {
	from := someMessage(usual, chance)
	defer s.relay.watch(func(message int) bool {
		if message == from {
			if err := s.limitBackend(); err != nil {
				s.Error(err)
			}
		}
		return true
	})()
	return run(s.command(args...), nil)
}

func (s *site) limitBackend() error {
	conn, err := pgx.Connect(s.Context(), s.server.URL(s.address))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(s.Context()) }()
	var pid int
	if conn.QueryRow(s.Context(), "select pid from pg_stat_activity where application_name = 'asof'").Scan(&pid) != nil {
		return nil // it is not there yet, or no longer
	}
	command := exec.Command("prlimit", fmt.Sprint("--pid=", pid), "--fsize=8192")
	if info, err := os.Stat(s.server.Folder); err == nil && os.Geteuid() == 0 {
		owner := info.Sys().(*syscall.Stat_t)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	if said, err := command.CombinedOutput(); err != nil && !strings.Contains(string(said), "No such process") {
		return fmt.Errorf("prlimit: %w: %s", err, said)
	}
	return nil
}

// relay stands between clients and the test's server.
type relay struct {
	port  int
	mutex sync.Mutex
	// goesOn hears of each piece that a client sends, by its number. If it says no, that piece is the connection's last.
	goesOn   func(message int) bool
	messages int
}

func startRelay(t *testing.T, serverPort int) *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	r := &relay{port: listener.Addr().(*net.TCPAddr).Port}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go r.serve(client, serverPort)
		}
	}()
	return r
}

func (r *relay) serve(client net.Conn, serverPort int) {
	defer func() { _ = client.Close() }()
	server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", serverPort))
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
	piece := make([]byte, 64<<10)
	for n, err := client.Read(piece); err == nil; n, err = client.Read(piece) {
		r.mutex.Lock()
		if r.messages++; r.goesOn != nil && !r.goesOn(r.messages) {
			_ = client.Close()
		}
		r.mutex.Unlock()
		_, _ = server.Write(piece[:n])
	}
}

func (r *relay) watch(goesOn func(message int) bool) (stop func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.goesOn, r.messages = goesOn, 0
	return func() { r.watch(nil) }
}
