package follow_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

var (
	kills    = flag.Int("kills", 4, "times to kill the follower in TestKilled")
	killSeed = flag.Uint64("seed", 1, "seed of the writes and the kills in TestKilled")
)

// The trigger notes each state of a key. The server knows when its transaction committed.
const audited = `
create table t (id int primary key, n bigint not null, big text);
alter table t alter big set storage external;
create sequence news;
create table audit (turn bigserial, id int, n bigint, big text);
create function audit() returns trigger language plpgsql as $$ begin
  if tg_op = 'DELETE' or tg_op = 'UPDATE' and old.id <> new.id then insert into audit (id) values (old.id); end if;
  if tg_op <> 'DELETE' then insert into audit (id, n, big) values (new.id, new.n, md5(new.big)); end if;
  return null;
end $$;
create trigger audit after insert or update or delete on t for each row execute function audit();
insert into t select id, nextval('news'), rpad('', 2100, id || ' ') from generate_series(0, 99) as id`

// auditedVersions has a NULL n where the key was deleted.
const auditedVersions = `
with states as (
  select distinct on (id, since) * from (select *, pg_xact_commit_timestamp(xmin) at time zone 'UTC' as since from audit) as dated order by id, since, turn desc
)
select id, n, big, since, lead(since) over (partition by id order by since) as until from states`

func TestKilled(t *testing.T) {
	t.Parallel()
	server := startServer(t)
	onEachEngine(t, server, func(t *testing.T, newPlace func(string) (string, error)) {
		place, err := newPlace(t.TempDir())
		s := newSite(t, server, place, audited)
		s.check(err)
		ctx, stopWriting := context.WithCancel(t.Context())
		defer stopWriting()
		var writers errgroup.Group
		for writer := range 2 {
			writers.Go(func() error { return write(ctx, s.url(), writer) })
		}
		random := rand.New(rand.NewPCG(*killSeed, 0))
		var said string
		for kill := range *kills {
			p := s.follow()
			if kill%2 == 1 { // so that some get to work, however busy the machine is
				p.awaitOutput("behind", 1)
			}
			time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
			p.expectEnd(syscall.SIGKILL, -1)
			said += p.output()
		}
		stopWriting()
		s.check(writers.Wait())
		last := s.follow("--once")
		last.expectEnd(0, 0)
		if strings.Contains(said+last.output(), "hole") {
			t.Fatal("it told of a hole")
		}
		s.compareWithAudit()
	})
}

// write keeps to every other key, so that the writers never deadlock.
func write(ctx context.Context, url string, writer int) error {
	lasting := context.WithoutCancel(ctx)
	conn, err := pgx.Connect(lasting, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(lasting) }()
	random := rand.New(rand.NewPCG(*killSeed, uint64(writer)+1))
	statements := []string{
		"update t set n = nextval('news') where id = {a}",
		"update t set n = nextval('news') where id in ({a}, {b})",
		"update t set n = nextval('news'), big = rpad('', 2100, currval('news') || ' ') where id = {a}",
		"update t set n = nextval('news'), big = null where id = {a}",
		"update t set n = nextval('news'), id = {b} where id = {a} and not exists (select from t where id = {b})",
		"insert into t values ({a}, nextval('news'), rpad('', 2100, '{b} ')) on conflict do nothing",
		"delete from t where id = {a}",
	}
	for ; ctx.Err() == nil && err == nil; time.Sleep(3 * time.Millisecond) {
		transaction := "begin;"
		for range 1 + random.IntN(3) {
			keys := strings.NewReplacer("{a}", fmt.Sprint(2*random.IntN(50)+writer), "{b}", fmt.Sprint(2*random.IntN(50)+writer))
			transaction += keys.Replace(statements[random.IntN(len(statements))]) + ";"
		}
		_, err = conn.Exec(lasting, transaction+[]string{"rollback", "commit"}[min(random.IntN(10), 1)])
	}
	return err
}

// compareWithAudit expects the same versions at the same times, from the first copy on. The changes
// that were committed while that copy's clock was read are dated a few microseconds after it.
func (s *site) compareWithAudit() {
	copied := s.ask(s.place, "select min(dbt_valid_from) from t")
	settled := "timestamp '" + copied + "' + interval '1 millisecond'"
	const versions = "select id, n, big, greatest(since, %[2]s), until from (%[1]s) as versions " +
		"where n is not null and (until is null or until > %[2]s) order by id, n"
	want := strings.Split(s.ask(s.url(), fmt.Sprintf(versions, auditedVersions, settled)), "\n")
	got := strings.Split(s.ask(s.place, fmt.Sprintf(versions, "select id, n, md5(big) as big, dbt_valid_from as since, dbt_valid_to as until from t", settled)), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			s.Fatalf("the history has %s where the audit has %s; the first copy is at %s", got[i], want[i], copied)
		}
	}
	if len(got) != len(want) || len(got) < 200 {
		s.Fatalf("the history has %d versions, and the audit %d", len(got), len(want))
	}
	s.Logf("%d versions agree after %d kills", len(got), *kills)
}
