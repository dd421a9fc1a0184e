package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/project/api"
	"asof/internal/report"
)

func (a *app) debugCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "debug",
		Short:   "Check a dbt project, its profile and its connection",
		Example: "  asof debug\n  asof debug --target prod",
		Args:    takes(0, 0),
		RunE:    func(command *cobra.Command, _ []string) error { return a.debug(command.Context()) },
	}
}

func (a *app) debug(ctx context.Context) error {
	p, err := a.openProject()
	if err != nil {
		return err
	}
	t := p.Target
	a.print("project     %s, in %s", p.Root.Name, filepath.Join(p.Root.Dir, project.FileName))
	a.print("profile     %s, in %s", t.Profile, t.File)
	a.print("target      %s: %s, database %s, schema %s, %s", t.Name, t.Type, t.Database, t.Schema, report.Counted(int64(t.Threads), "thread"))
	err = a.withSession(ctx, readAny, func(session engine.Session) error {
		zone, err := session.Zone(ctx)
		if err == nil {
			a.print("connection  works; its time zone is %s", zone)
		}
		if err == nil && t.Type == api.Postgres {
			var version, role string
			if err = engine.Scan(ctx, session, "select current_setting('server_version'), current_role", &version, &role); err == nil {
				a.print("server      PostgreSQL %s, as the role %s", version, role)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if _, err := a.loadProject(); err != nil {
		return err
	}
	broken := 0
	for _, n := range p.Nodes {
		if n.Err != nil {
			a.warnOfBroken(n)
			broken++
		}
	}
	if broken > 0 {
		return wrongCall{fmt.Errorf("%d of %d nodes do not load", broken, len(p.Nodes))}
	}
	a.print("nodes       %d, and all load", len(p.Nodes))
	return nil
}
