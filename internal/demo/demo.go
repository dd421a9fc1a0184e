// Package demo is the worked example: a year of a SaaS business, built as a dbt project and scored against the truth.
//
// Write makes up the year (business.go) and writes it beside the project (data.go). Replay takes
// the snapshots and builds. Score (score.go, score.sql) applies the change log
// (changes.go) and returns a Report, which print.go prints.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"asof/dbt"
	"asof/examples"
	"asof/internal/build"
	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/project"
	"asof/internal/project/profile"
)

// DefaultSeed gives the year whose figures are in the docs.
const DefaultSeed = 1

// ErrTaken is a place that has something in it.
var ErrTaken = errors.New("it exists, and is not an empty folder")

// Write writes the project and its data into a folder that is new or empty.
func Write(dir string, seed uint64) error {
	if _, err := os.Lstat(dir); err == nil {
		if entries, err := os.ReadDir(dir); errors.Is(err, fs.ErrPermission) {
			return err
		} else if err != nil || len(entries) > 0 {
			return ErrTaken
		}
	}
	files, err := examples.SaaS()
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(dir, "packages", dbt.Name), dbt.Files()); err != nil {
		return err
	}
	return writeData(dir, seed)
}

// Steps is the number of times that Replay calls begin.
func Steps() int { return len(extractTimes()) + 1 }

// Replay snapshots each extract in turn, and then builds and tests the models, whose results it returns.
// As dbt does, it reads the project's paths from the current folder, which must be the one that Write filled.
func Replay(ctx context.Context, begin func(step string), log func(string)) (results []build.Result, err error) {
	db, err := connect(ctx, profile.Access{})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	for _, at := range extractTimes() {
		date := at.Format(time.DateOnly)
		begin("snapshot " + date)
		options := project.Options{Command: "snapshot", Vars: "{extract: '" + date + "'}", Log: log}
		if _, err := run(ctx, options, build.Options{Database: db, At: history.WallClock(at)}, project.Snapshot); err != nil {
			return nil, err
		}
	}
	begin("build and test")
	return run(ctx, project.Options{Command: "build", Log: log}, build.Options{Database: db}, project.Model, project.Test, project.UnitTest)
}

// open takes the project's own profile, whatever the user's settings for dbt say.
func open(options project.Options) (*project.Project, error) {
	options.Dir, options.ProfilesDir = ".", "."
	return project.Open(options)
}

func connect(ctx context.Context, access profile.Access) (engine.Database, error) {
	p, err := open(project.Options{Log: func(string) {}})
	if err != nil {
		return nil, err
	}
	return p.Target.Connect(ctx, access)
}

// run runs all nodes of some kinds, and fails if one does.
func run(ctx context.Context, options project.Options, how build.Options, kinds ...project.Kind) ([]build.Result, error) {
	p, err := open(options)
	if err != nil {
		return nil, err
	}
	if err := p.Load(); err != nil {
		return nil, err
	}
	how.Nodes = slices.DeleteFunc(slices.Clone(p.Nodes), func(n *project.Node) bool { return !slices.Contains(kinds, n.Kind) })
	results, err := build.Run(ctx, p, how)
	for _, result := range results {
		if result.Status.IsFailure() {
			err = errors.Join(err, fmt.Errorf("%s failed: %s", result.Node.Label(), result.Message))
		}
	}
	return results, errors.Join(err, ctx.Err())
}

func withSession(ctx context.Context, work func(engine.Session) error) (err error) {
	db, err := connect(ctx, profile.Access{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	session, err := db.Session(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	return work(session)
}
