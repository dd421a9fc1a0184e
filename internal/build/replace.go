package build

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/project/api"
)

// dbt's names for a relation on its way in and out, so that either tool clears up after the other.
const (
	incomingSuffix = "__dbt_tmp"
	outgoingSuffix = "__dbt_backup"
)

const (
	deadlockDetected = "40P01"
	deadlockRetries  = 3
)

// beside names a relation after the node's. A name too long for the engine keeps its suffix, and stays unlike any other's.
func (j *job) beside(suffix string) api.Relation {
	relation := j.node.Relation
	name := relation.Path[2]
	if room := j.adapter.longestName - len(suffix); room > 0 && len(name) > room {
		name = strings.ToValidUTF8(name[:room-8], "") + api.MD5(name)[:8]
	}
	relation.Path[2] = name + suffix
	return relation
}

func kindAsSQL(kind string) string { return strings.ReplaceAll(kind, "_", " ") }

// dropping allows for a hook or a cascade that has dropped it already.
func (j *job) dropping(kind string, relation api.Relation) string {
	return fmt.Sprintf("drop %s if exists %s%s", kindAsSQL(kind), relation, j.adapter.cascade)
}

func (j *job) renaming(kind string, from, to api.Relation) string {
	return j.session.Rename(kindAsSQL(kind), from.Place(), to.Place().Name)
}

func (j *job) checkDrop(ctx context.Context, relation api.Relation) error {
	if j.adapter.checkDrop == nil {
		return nil
	}
	return j.adapter.checkDrop(j, ctx, relation)
}

// makeWay frees the node's name. What is only set aside, dropOutgoing takes after the commit.
func (j *job) makeWay(ctx context.Context) error {
	switch {
	case j.stored == "":
		return nil
	case !j.adapter.setsAside:
		return j.exec(ctx, j.dropping(j.stored, j.node.Relation))
	}
	if err := j.checkDrop(ctx, j.node.Relation); err != nil {
		return err
	}
	j.outgoing = j.stored
	return j.exec(ctx, j.renaming(j.stored, j.node.Relation, j.beside(outgoingSuffix)))
}

func (j *job) dropOutgoing(ctx context.Context) error {
	if j.outgoing == "" {
		return nil
	}
	return j.dropInTurn(ctx, j.outgoing, j.beside(outgoingSuffix))
}

// clearLeftovers drops what a run that was cut short left under the names that this one needs.
func (j *job) clearLeftovers(ctx context.Context) error {
	for _, suffix := range []string{incomingSuffix, outgoingSuffix} {
		leftover := j.beside(suffix)
		if kind := j.schemas[schemaOf(j.node)].kindOf(leftover.Place().Name); kind != "" && j.adapter.setsAside {
			if err := j.checkDrop(ctx, leftover); err != nil {
				return err
			}
			if err := j.dropInTurn(ctx, kind, leftover); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropInTurn runs outside the node's transaction, so it holds no other lock and may simply be tried again.
func (j *job) dropInTurn(ctx context.Context, kind string, relation api.Relation) error {
	for try := 0; ; try++ {
		err := j.exec(ctx, j.adapter.awaitTurn+j.dropping(kind, relation))
		if err == nil {
			return nil
		}
		if failure, ok := errors.AsType[*engine.Error](err); !ok || failure.Code != deadlockDetected || try == deadlockRetries {
			return fmt.Errorf("cannot drop the old %s %s: %w", kindAsSQL(kind), relation.Place(), err)
		}
	}
}
