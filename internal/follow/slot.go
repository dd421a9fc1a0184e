package follow

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"asof/internal/engine"
	"asof/internal/track"
)

const (
	slotPrefix = "asof_"
	// claimPatience gives the server time to notice that an earlier follower has died.
	claimPatience         = 3 * time.Second
	insufficientPrivilege = "42501"
)

// validateSlot keeps asof from the slots of other programs, since it may drop its own.
func validateSlot(name string) error {
	if name != "" && !regexp.MustCompile(`^`+slotPrefix+`[a-z0-9_]{1,58}$`).MatchString(name) {
		return fmt.Errorf("--slot must begin with %s, and have at most 63 lower-case letters, digits and underscores", slotPrefix)
	}
	return nil
}

// ownSlot is the same for the same call, so that a slot left by a crash is found again, and differs for any other history.
func (s *session) ownSlot() string {
	host, _ := os.Hostname() // without one, the rest must do
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{host, s.Into.Place, s.history.String(), s.database, s.table.String()}))
	words := regexp.MustCompile(`[^a-z0-9_]`).ReplaceAllString(track.TableName(s.table.Name), "")
	return fmt.Sprintf("%s%.40s_%x", slotPrefix, words, sum[:4])
}

// claimSlot keeps other followers off the slot for as long as the link lasts.
func (s *session) claimSlot(ctx context.Context) error {
	for deadline := time.Now().Add(claimPatience); ; sleep(ctx, 50*time.Millisecond) {
		results, err := s.link.Exec(ctx, s.query("claim slot")).ReadAll()
		if err != nil || string(results[0].Rows[0][0]) == "t" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the slot %s is in use, most likely by another asof follow of this history; stop that one first", s.slot)
		}
	}
}

type slotState struct {
	exists, isLost bool
	confirmed      lsn
}

func (s *session) slotState(ctx context.Context) (state slotState, err error) {
	var database string
	err = engine.Scan(ctx, s.catalog, s.query("slot"), &state.exists, &state.confirmed, &state.isLost, &database)
	if err == nil && state.exists && database != s.database {
		err = refuse("the slot %s belongs to the database %q; correct --from, or name another slot with --slot", s.slot, database)
	}
	return state, err
}

func (s *session) warnOfIdleSlots(ctx context.Context) error {
	if s.isUnderWay {
		return nil
	}
	return engine.Each(ctx, s.catalog, s.query("other idle slots"), func(row *sql.Rows) error {
		var name, size string
		err := row.Scan(&name, &size)
		s.Say("the slot %s also follows %s, is not being read, and keeps WAL (%s); if its history is gone, "+
			"remove it with: asof follow --from URL --drop --slot %[1]s", name, s.table, size)
		return err
	})
}

// publish makes sure that the publication sends all of the table's changes, and reports whether it is new.
func (s *session) publish(ctx context.Context) (isNew bool, err error) {
	var exists, isWhole bool
	var other string
	if err := engine.Scan(ctx, s.catalog, s.query("publication"), &exists, &isWhole, &other); err != nil || isWhole {
		return false, err
	}
	if p := s.stored.position; other != "" && (p == nil || p.Slot != s.slot) {
		return false, refuse("the slot %s follows %s; name another with --slot", s.slot, other)
	}
	statement := render("publish", map[string]any{"Exists": exists, "Slot": s.slot, "Table": s.table.SQL(s.catalog)})
	_, err = s.catalog.Exec(ctx, statement)
	if failure, ok := errors.AsType[*engine.Error](err); ok && failure.Code == insufficientPrivilege {
		return false, refuse("cannot publish %s: %v. That takes the table's owner, with CREATE on the database. "+
			"Have such a role run this, and then call again with --slot %s:\n  %s;", s.table, err, s.slot, statement)
	}
	return !exists && err == nil, err
}

// remove drops the slot, and its publication if asked to. It works after an interrupt too.
func (s *session) remove(ctx context.Context, publicationToo bool) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_, err := s.catalog.Exec(ctx, s.query("drop slot"))
	if err == nil && publicationToo {
		_, err = s.catalog.Exec(ctx, "drop publication if exists "+s.slot)
	}
	return err
}
