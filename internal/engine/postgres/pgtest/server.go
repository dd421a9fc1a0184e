//go:build unix

// Package pgtest runs a private PostgreSQL on loopback, for tests and benchmarks.
package pgtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrNotInstalled tells how to get the server's programs.
var ErrNotInstalled = errors.New("PostgreSQL's initdb is neither on PATH nor under /usr/lib/postgresql; " +
	"install the server (apt install postgresql, brew install postgresql, or conda-forge's postgresql)")

// Server is a running PostgreSQL whose superuser is postgres.
type Server struct {
	Port     int
	Password string
	// Folder holds its data and is removed by Stop.
	Folder string

	programs  string
	settings  []string
	owner     *syscall.Credential
	process   *exec.Cmd
	ended     chan error
	databases atomic.Int64
}

// Launch starts a server with settings of the form name=value.
func Launch(ctx context.Context, settings ...string) (s *Server, err error) {
	s = &Server{Password: rand.Text(), settings: settings}
	if s.programs, err = findPrograms(); err != nil {
		return nil, err
	}
	if s.Folder, err = os.MkdirTemp("", "asof-postgres-"); err != nil {
		return nil, err
	}
	if err = s.initialize(); err == nil {
		if err = s.startOnFreePort(ctx); err != nil { // another program may have taken the port first
			err = s.startOnFreePort(ctx)
		}
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(s.Folder))
	}
	return s, nil
}

func findPrograms() (folder string, err error) {
	initdb, err := exec.LookPath("initdb")
	if installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); err != nil && len(installed) > 0 {
		initdb, err = installed[len(installed)-1], nil
	}
	if err != nil {
		return "", ErrNotInstalled
	}
	initdb, err = filepath.EvalSymlinks(initdb)
	return filepath.Dir(initdb), err
}

func (s *Server) initialize() error {
	passwordFile := filepath.Join(s.Folder, "password")
	if err := os.WriteFile(passwordFile, []byte(s.Password), 0o600); err != nil {
		return err
	}
	if os.Geteuid() == 0 { // the server refuses to run as root
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		if err := errors.Join(os.Chown(s.Folder, uid, gid), os.Chown(passwordFile, uid, gid)); err != nil {
			return err
		}
	}
	said, err := s.command("initdb", "--no-sync", "--encoding=UTF8", "--locale=C", "--username=postgres",
		"--auth=scram-sha-256", "--pwfile="+passwordFile).CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, said)
	}
	return nil
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), append([]string{"-D", "data"}, args...)...)
	command.Dir, command.Env = s.Folder, []string{"LC_ALL=C", "TZ=UTC"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	return command
}

func (s *Server) startOnFreePort(ctx context.Context) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.Port = listener.Addr().(*net.TCPAddr).Port
	if err := listener.Close(); err != nil {
		return err
	}
	return s.start(ctx)
}

func (s *Server) start(ctx context.Context) error {
	args := []string{"-h", "127.0.0.1", "-p", strconv.Itoa(s.Port), "-k", "", "-c", "log_min_error_statement=panic"}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	var said bytes.Buffer
	s.process, s.ended = s.command("postgres", args...), make(chan error, 1)
	s.process.Stderr = &said
	if err := s.process.Start(); err != nil {
		return err
	}
	go func() { s.ended <- s.process.Wait() }()
	for deadline := time.After(time.Minute); s.Exec(ctx, "postgres", "select") != nil; {
		select {
		case err := <-s.ended:
			return fmt.Errorf("postgres: %w\n%s", err, &said)
		case <-deadline:
			return errors.Join(errors.New("postgres did not start within a minute"), s.process.Process.Kill())
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// URL is the superuser's address of a database.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%d/%s?sslmode=disable", s.Password, s.Port, database)
}

// Exec runs statements as the superuser.
func (s *Server) Exec(ctx context.Context, database, statements string) error {
	conn, err := pgconn.Connect(ctx, s.URL(database))
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, statements).Close(), conn.Close(ctx))
}

// NewDatabase creates an empty database and returns its name.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	name := fmt.Sprint("db_", s.databases.Add(1))
	return name, s.Exec(ctx, "postgres", "create database "+name)
}

// Restart shuts the server down as an administrator would, and starts it again on the same port.
func (s *Server) Restart(ctx context.Context) error {
	if err := s.process.Process.Signal(syscall.SIGINT); err != nil {
		return err
	}
	<-s.ended
	return s.start(ctx)
}

// Program returns the path of one that comes with the server, such as pgbench.
func Program(name string) (string, error) {
	folder, err := findPrograms()
	return filepath.Join(folder, name), err
}

// Stop ends the server at once and removes its data.
func (s *Server) Stop() error {
	err := s.process.Process.Signal(syscall.SIGQUIT)
	<-s.ended
	return errors.Join(err, os.RemoveAll(s.Folder))
}
