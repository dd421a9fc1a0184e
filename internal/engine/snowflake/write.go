package snowflake

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"asof/internal/engine"
)

// step is a single statement, with the table that it writes to.
type step struct {
	engine.Statement
	verb, table string
}

func newStep(purpose, sql string) step {
	verb, table := engine.Target(sql)
	return step{engine.Statement{Purpose: purpose, SQL: sql}, verb, table}
}

func (s step) isLasting() bool { return s.table != "" && !isScratch(s.table) }

// commits is false for the drop of a scratch table, which Exec puts off.
func (s step) commits() bool { return !isDML(s.verb) && (s.verb != "drop" || s.isLasting()) }

type executor = func(engine.Statement) error

// Together leaves a transaction open, with all the statements' DML in it. A first run goes to drafts, since it
// still has to check its new table. So does one that has written before and now needs DDL.
func (s *session) Together(ctx context.Context, w engine.Write, execute executor) error {
	var steps []step
	for _, statement := range w.Statements {
		for _, part := range engine.SplitBy(token, statement.SQL) {
			steps = append(steps, newStep(statement.Purpose, part))
		}
		if len(steps) > 0 && statement.Rows > 0 {
			steps[len(steps)-1].Rows = statement.Rows
		}
	}
	r := s.run
	if r == nil || !slices.ContainsFunc(steps, step.isLasting) {
		return engine.InTurn(w, execute)
	}
	if r.lock == nil {
		return errors.New("this command only reads")
	}
	needsDrafts := func(next step) bool {
		isFirst := next.verb == "create" && (isScratch(next.table) || next.isLasting() && strings.EqualFold(s.relationIn(next.table).Name, r.table.Name))
		return isFirst || s.isOpen && next.commits()
	}
	if r.drafts == nil && !slices.ContainsFunc(steps, needsDrafts) {
		return r.write(ctx, steps, execute)
	}
	if err := r.beginDrafts(ctx); err != nil {
		return err
	}
	return r.writeDrafts(ctx, steps, execute)
}

func (s *session) executor(ctx context.Context) executor {
	return func(statement engine.Statement) error {
		if _, err := s.Exec(ctx, statement.SQL); err != nil {
			return fmt.Errorf("cannot %s: %w", statement.Purpose, err)
		}
		return nil
	}
}

func (r *run) perform(steps []step, execute executor) (err error) {
	defer func(was bool) { r.isWriting = was }(r.isWriting)
	r.isWriting = true
	for i := 0; i < len(steps) && err == nil; i++ {
		err = execute(steps[i].Statement)
	}
	return err
}

var (
	namePart     = regexp.MustCompile(`"(?:[^"]|"")*"|[\w$]+`)
	columnChange = regexp.MustCompile(`(?s)^alter table .+? (add|drop|alter) column ("(?:[^"]|"")*"|\w+)`)
	createAs     = regexp.MustCompile(`(?s)^(create table (?:"(?:[^"]|"")*"|[^"])+?\sas)\n(.*)`)
)

// write moves the DDL out of the transaction. What only makes room comes before it, and what takes
// something away comes after its commit. So a crash at any point leaves the rows as they were, or as they were to be.
func (r *run) write(ctx context.Context, steps []step, execute executor) (err error) {
	s := r.session
	if !s.isOpen {
		err = errors.Join(r.lock.renew(ctx), r.checkUnchanged(ctx))
		r.version = nil
	}
	var within []step
	for i := 0; i < len(steps) && err == nil; i++ {
		next := steps[i]
		if !next.commits() {
			within = append(within, next)
			continue
		}
		if parts := createAs.FindStringSubmatch(next.SQL); parts != nil {
			next.SQL = parts[1] + "\n" + render("no rows", parts[2])
			within = append(within, newStep(next.Purpose, "insert into "+next.table+"\n"+parts[2]))
		}
		err = r.hoist(ctx, next, steps[i+1:], execute)
	}
	if err == nil {
		err = s.open(ctx)
	}
	if err != nil {
		return err
	}
	r.written = append(r.written, within...)
	return r.perform(within, execute)
}

// hoist runs a step of DDL now, or keeps it for after the commit.
func (r *run) hoist(ctx context.Context, ddl step, later []step, execute executor) (err error) {
	s, takeBack, waits := r.session, "", false
	switch column := columnChange.FindStringSubmatch(ddl.SQL); {
	case ddl.verb == "create":
		takeBack = "drop table " + ddl.table
	case ddl.verb == "drop": // only the leftovers of a history that is gone are dropped to be made anew
		waits = !slices.ContainsFunc(later, func(next step) bool { return next.verb == "create" && next.table == ddl.table })
	case column == nil:
	case column[1] == "add":
		takeBack = "alter table " + ddl.table + " drop column " + column[2]
	case column[1] == "drop":
		waits = true
	default:
		change, _ := s.typeChangeIn(ddl.SQL)
		if err := s.examine(ctx, &change); err != nil {
			return err
		}
		takeBack, waits = s.ChangeType(change.table, change.column, change.from), !change.losesNothing()
	}
	if waits {
		r.closing = append(r.closing, ddl)
	} else if err = r.perform([]step{ddl}, execute); err == nil && takeBack != "" {
		r.takeBack = append(r.takeBack, takeBack)
	}
	return err
}
