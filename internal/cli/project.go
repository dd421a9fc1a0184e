package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"asof/internal/project"
	"asof/internal/project/profile"
)

// projectFlags are dbt's flags that every command takes.
type projectFlags struct {
	project.Options
	quiet, warnError, writeJSON bool
	indirectSelection           string
	// choosesDatabase is a flag of the command line that only a project's profile can follow.
	choosesDatabase string
}

func (f *projectFlags) register(flags *pflag.FlagSet) {
	defer section(flags, projectSection)()
	flags.StringVar(&f.Dir, "project-dir", "", "`FOLDER` of the dbt project (DBT_PROJECT_DIR; default the nearest one)")
	flags.StringVar(&f.ProfilesDir, "profiles-dir", "", "`FOLDER` of profiles.yml (DBT_PROFILES_DIR; default this one, else ~/.dbt)")
	flags.StringVar(&f.Profile, "profile", "", "`NAME` of the profile (DBT_PROFILE; default the project's)")
	flags.StringVarP(&f.Target, "target", "t", "", "`NAME` of the profile's target (DBT_TARGET)")
	flags.StringVar(&f.Vars, "vars", "", "the project's variables as `YAML`, such as '{start: 2026-01-01}'")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress, and no line for a node that succeeds (DBT_QUIET)")
	flags.BoolVarP(&f.FailFast, "fail-fast", "x", false, "stop at the first failure (DBT_FAIL_FAST)")
	flags.BoolVar(&f.warnError, "warn-error", false, "fail on a warning (DBT_WARN_ERROR)")
	flags.BoolVar(&f.writeJSON, "write-json", true, "")
	flags.StringVar(&f.indirectSelection, "indirect-selection", "", "")
	registerOtherDbtFlags(flags)
}

// projectOptions fails if there is no project to work on.
func (a *app) projectOptions() (project.Options, error) {
	options := a.projectFlags.Options
	options.Log = func(message string) { a.say("%s", message) }
	if options.Dir == "" {
		var found bool
		if options.Dir, found = project.Find(); !found {
			return options, wrongCallf("there is no %s here or above; name a project with --project-dir, or begin one with 'asof init'", project.FileName)
		}
	}
	return options, nil
}

// openProject reads the project's file and its profile. From then on, messages hide the profile's secrets.
func (a *app) openProject() (*project.Project, error) {
	if a.project != nil {
		return a.project, nil
	}
	if a.database.path != "" {
		return nil, wrongCallf("a project's database comes from its profile, not from --db; choose it with --target")
	}
	options, err := a.projectOptions()
	if err != nil {
		return nil, err
	}
	p, err := project.Open(options)
	if err != nil {
		return nil, wrongCall{err}
	}
	a.project, a.redact = p, profile.Redactor(p.Target)
	return p, nil
}

func (a *app) loadProject() (*project.Project, error) {
	p, err := a.openProject()
	if err != nil {
		return nil, err
	}
	if err := p.Load(); err != nil {
		return nil, wrongCall{err}
	}
	return p, nil
}

// usesProject reports whether a command that needs no project works on one's database.
func (a *app) usesProject() bool {
	if a.database.path != "" {
		return false
	}
	_, isInProject := project.Find()
	return a.projectFlags.Dir != "" || isInProject && os.Getenv("ASOF_DB") == ""
}

func (a *app) access(readOnly bool) profile.Access {
	return profile.Access{
		ReadOnly:    readOnly,
		MemoryLimit: a.database.limit(),
		Waiting:     func() { a.say("waiting for another process to let go of the database") },
		WaitingFor:  a.sayWaitingFor,
	}
}

// prepare runs before every command.
func (a *app) prepare(command *cobra.Command) error {
	// Templates know a command by dbt's name for it.
	a.projectFlags.Command = cmp.Or(map[string]string{"ls": "list", "mutate": "run"}[command.Name()], command.Name())
	for _, name := range words("target profile") {
		if command.Flags().Changed(name) {
			a.projectFlags.choosesDatabase = name
		}
	}
	if err := readEnvironment(command.Flags()); err != nil {
		return wrongCall{err}
	}
	return nil
}
