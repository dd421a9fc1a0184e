package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"asof/internal/engine"
	"asof/internal/project"
	"asof/internal/query"
	"asof/internal/report"
)

// outFlags say where the rows of a join or a dimension go.
type outFlags struct {
	name          string
	view, replace bool
}

func (o *outFlags) register(flags *pflag.FlagSet) {
	flags.StringVarP(&o.name, "out", "o", "", "`TABLE` to make, or a .csv, .json or .parquet file to write (default print the rows)")
	flags.BoolVar(&o.replace, "replace", false, "let --out replace a table, view or file that asof did not make; never a history or a database")
}

func (o *outFlags) isStored() bool { return o.name != "" && o.name != "-" && !looksLikeFile(o.name) }

// access never creates a database, since one that is new has no history.
func (o *outFlags) access() access {
	if o.isStored() {
		return writeExisting
	}
	return readExisting
}

func (o *outFlags) validate(inputs ...string) error {
	if place := engine.ParseRelation(o.name); o.isStored() && (place.Name == "" || strings.Contains(place.Name, ".") || o.name[0] == '.') {
		return wrongCallf("--out is %q; give a table as NAME or SCHEMA.NAME, or a .csv, .json or .parquet file", o.name)
	}
	if o.view && !o.isStored() {
		return wrongCallf("--view needs the view's name in --out")
	}
	for _, input := range inputs {
		in, inErr := os.Stat(input)
		out, outErr := os.Stat(o.name)
		if errors.Join(inErr, outErr) == nil && !o.isStored() && os.SameFile(in, out) {
			return wrongCallf("--out names %s, which is being read; choose another file", input)
		}
	}
	return nil
}

// deliver gives write the destination, and says where the rows went.
func (k *asker) deliver(o outFlags, write func(query.Destination) (rows int64, err error)) error {
	var to query.Destination
	where := o.name
	switch {
	case o.isStored():
		stored := query.Stored{Relation: engine.ParseRelation(o.name), View: o.view, Replace: o.replace}
		if stored.Schema == "" && k.project != nil {
			stored.Schema = k.project.Target.Schema
		}
		for _, n := range k.nodes() {
			if n.Kind == project.Snapshot {
				place := n.Relation.Place()
				stored.Snapshots = append(stored.Snapshots, place)
				if current := n.Config.Get("meta", "asof", "current_table").Text(); current != "" {
					stored.CurrentTables = append(stored.CurrentTables, place.Beside(current))
				}
			}
		}
		if to, where = stored, "the table "+stored.String(); o.view {
			where = "the view " + stored.String()
		}
	case o.name != "" && o.name != "-":
		to = query.File{Path: o.name, Replace: o.replace}
	default:
		rows := report.NewRows(k.format, k.stdout)
		if _, err := write(query.Printed{Rows: rows}); err != nil {
			return err
		}
		return rows.Close()
	}
	rows, err := write(to)
	if err == nil {
		k.say("%s has %s", where, report.Counted(rows, "row"))
	}
	return err
}
