package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/engine/duckdb"
	"asof/internal/project/document"
)

func (t *Target) fillDuckDBDefaults() error {
	for _, field := range [][2]string{{"path", duckdb.InMemory}, {"external_root", "."}} {
		t.Fields = t.Fields.With(field[0], t.Fields.Get(field[0]).Or(document.Text(field[1])))
	}
	t.Database = cmp.Or(t.Database, duckdb.Catalog(t.Fields.Get("path").Text()))
	t.Schema = cmp.Or(t.Schema, "main")
	return nil
}

func (t *Target) connectDuckDB(ctx context.Context, access Access) (engine.Database, error) {
	if err := t.refuseWhatNeedsPython(); err != nil {
		return nil, err
	}
	path, d := fromHome(t.Fields.Get("path").Text()), duckdb.Dialect()
	options := duckdb.Options{ReadOnly: access.ReadOnly, Waiting: access.Waiting, Settings: map[string]string{}}
	for _, option := range t.Fields.Get("config_options").Fields() {
		options.Settings[option.Key] = option.Value.Text()
	}
	var perSession []string
	for _, setting := range t.Fields.Get("settings").Fields() {
		perSession = append(perSession, fmt.Sprintf("set %s = %s", setting.Key, d.Literal(setting.Value.Text())))
	}
	if access.MemoryLimit != "" {
		perSession = append(perSession, "set memory_limit = "+d.Literal(access.MemoryLimit))
	}
	setup := slices.Concat(t.extensions(), perSession, t.secrets(), t.attachments(access))
	if access.ReadOnly && wouldBeCreated(path) {
		setup = append(setup, "attach ':memory:' as "+d.Quote(duckdb.Catalog(path)))
		path = duckdb.InMemory
	}
	db, err := duckdb.Open(ctx, path, options)
	if err != nil {
		return nil, err
	}
	if err := t.setUp(ctx, db, setup); err != nil {
		return nil, errors.Join(t.Fields.Errorf("cannot set up the target %s: %w", t.Name, err), db.Close())
	}
	return prepared{db, perSession}, nil
}

// CheckLasting returns a doubt that what a run writes will be there for the next one.
func (t *Target) CheckLasting(projectDir string) error {
	path := t.Fields.Get("path").Text()
	inProject := filepath.Join(projectDir, path)
	switch _, notInProject := os.Stat(inProject); {
	case t.Type != "duckdb" || !strings.EqualFold(t.Database, duckdb.Catalog(path)):
	case path == duckdb.InMemory:
		return t.Fields.Errorf("the target %s has its database in memory, so no history outlasts this run; give it a path", t.Name)
	case !filepath.IsAbs(path) && wouldBeCreated(path) && notInProject == nil:
		return t.Fields.Get("path").Errorf("this run begins a new database, and does not continue %s: as in dbt, the path starts at the current folder", inProject)
	}
	return nil
}

// wouldBeCreated reports that opening the path for writing would make a new file.
func wouldBeCreated(path string) bool {
	_, fileErr := os.Stat(path)
	_, folderErr := os.Stat(filepath.Dir(path))
	return errors.Is(fileErr, fs.ErrNotExist) && folderErr == nil && !strings.ContainsAny(filepath.Base(path), ":=")
}

func (t *Target) refuseWhatNeedsPython() error {
	for _, key := range []string{"plugins", "filesystems", "remote"} {
		if value := t.Fields.Get(key); value.Bool(false) {
			return value.Errorf("asof cannot use a target with %s, which needs dbt-duckdb's Python", key)
		}
	}
	path := t.Fields.Get("path")
	if scheme, _, _ := strings.Cut(path.Text(), ":"); slices.Contains([]string{"md", "motherduck", "ducklake", "s3", "http", "https"}, scheme) {
		return path.Errorf("asof cannot open a path that starts with %q; give a DuckDB file", scheme+":")
	}
	return nil
}

// setUp runs what holds for all sessions, and makes sure that the target's database is there.
func (t *Target) setUp(ctx context.Context, db engine.Database, statements []string) error {
	if own := duckdb.Catalog(t.Fields.Get("path").Text()); !strings.EqualFold(t.Database, own) {
		statements = append(statements, "use "+duckdb.Dialect().Quote(t.Database))
	}
	if len(statements) == 0 {
		return nil
	}
	session, err := prepared{db, statements}.Session(ctx)
	if err != nil {
		return err
	}
	return session.Close()
}

func (t *Target) extensions() []string {
	var statements []string
	for _, extension := range t.Fields.Get("extensions").Items() {
		name := extension.Get("name").Or(extension).Text()
		if slices.Contains([]string{"json", "parquet", "icu"}, strings.ToLower(name)) {
			continue // built in, so there is nothing to download
		}
		install := "install " + name
		if repository := extension.Get("repo").Text(); repository != "" {
			install += " from " + repository
		}
		statements = append(statements, install, "load "+name)
	}
	return statements
}

func (t *Target) secrets() []string {
	var statements []string
	if t.Fields.Get("use_credential_provider").Text() == "aws" {
		statements = append(statements, "create or replace secret profile_aws (type s3, provider credential_chain)")
	}
	for i, secret := range t.Fields.Get("secrets").Items() {
		create := "create or replace secret"
		if secret.Get("persistent").Bool(false) {
			create = "create or replace persistent secret"
		}
		name := cmp.Or(secret.Get("name").Text(), fmt.Sprint("profile_secret_", i+1))
		statements = append(statements, create+" "+name+optionList(secret.Without("name", "persistent")))
	}
	return statements
}

func (t *Target) attachments(access Access) []string {
	var statements []string
	for _, attachment := range t.Fields.Get("attach").Items() {
		path := attachment.Get("path").Text()
		options := attachment.Get("options").Merged(attachment.Without("path", "alias", "options", "is_ducklake"))
		if access.ReadOnly {
			if _, err := os.Stat(path); err == nil {
				options = options.With("read_only", document.Of(true))
			} else if wouldBeCreated(path) && !options.Get("read_only").Bool(false) {
				path, options = duckdb.InMemory, nil
			}
		}
		alias := attachment.Get("alias").Text()
		if path == duckdb.InMemory {
			alias = cmp.Or(alias, duckdb.Dialect().Quote(duckdb.Catalog(attachment.Get("path").Text())))
		}
		statement := "attach if not exists " + duckdb.Dialect().Literal(path)
		if alias != "" {
			statement += " as " + alias
		}
		statements = append(statements, statement+optionList(options))
	}
	return statements
}

// optionList spells the options of ATTACH and CREATE SECRET.
func optionList(options *document.Value) string {
	var spelt []string
	for _, option := range options.Fields() {
		value := option.Value.Text()
		isWord := slices.Contains([]string{"type", "provider"}, option.Key) || strings.HasPrefix(value, "'")
		switch {
		case option.Value.IsNull():
			continue
		case option.Value.IsMapping():
			value = "map " + value
		case option.Value.IsText() && !isWord:
			value = duckdb.Dialect().Literal(value)
		}
		spelt = append(spelt, option.Key+" "+value)
	}
	if spelt == nil {
		return ""
	}
	return " (" + strings.Join(spelt, ", ") + ")"
}

// prepared is a database whose sessions begin with some statements.
type prepared struct {
	engine.Database
	statements []string
}

func (p prepared) Session(ctx context.Context) (engine.Session, error) {
	session, err := p.Database.Session(ctx)
	if err != nil {
		return nil, err
	}
	for _, statement := range p.statements {
		if _, err := session.Exec(ctx, statement); err != nil {
			return nil, errors.Join(err, session.Close())
		}
	}
	return session, nil
}
