package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"asof/internal/project"
	"asof/internal/project/deps"
)

func (a *app) depsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "deps",
		Short: "Install a dbt project's packages",
		Long: `Install the packages of packages.yml from folders and git repositories.
A hub package comes from its repository under ASOF_GIT_HOST (default ` + deps.DefaultGitHost + `).`,
		Example: "  asof deps\n  asof deps --upgrade",
		Args:    takes(0, 0),
	}
	upgrade := command.Flags().Bool("upgrade", false, "take the newest versions that fit, not those of package-lock.yml")
	command.RunE = func(command *cobra.Command, _ []string) error {
		options, err := a.projectOptions()
		if err != nil {
			return err
		}
		p, err := project.OpenWithoutProfile(options)
		if err != nil {
			return wrongCall{err}
		}
		installed, err := deps.Install(command.Context(), deps.Options{
			ProjectDir: options.Dir, InstallDir: p.PackagesDir(), GitHost: os.Getenv("ASOF_GIT_HOST"), Upgrade: *upgrade, Context: p.SecretContext(),
		})
		if err != nil {
			return wrongCall{err}
		}
		for _, pkg := range installed {
			a.print("installed %s from %s", strings.TrimSpace(pkg.Name+" "+pkg.Version), pkg.From)
		}
		if installed == nil {
			a.say("the project lists no packages")
		}
		return nil
	}
	return command
}
