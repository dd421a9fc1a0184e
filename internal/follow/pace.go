package follow

import "time"

const (
	// largestBatch, in bytes, ends a batch at the next commit.
	largestBatch = 32 << 20
	// longestGathering ends a batch while a backlog is read.
	longestGathering = 10 * time.Second

	// fresh is the age below which a message shows that no backlog is left.
	fresh = 100 * time.Millisecond

	longestIdle = 5 * time.Minute
	walSegment  = 16 << 20
)

// pace decides when to record.
type pace struct {
	every time.Duration
	// isCaughtUp is set if the latest message was fresh, or none has come for a moment.
	isCaughtUp bool
	// recorded is the end of the last run, and busy that of the last with events.
	recorded, busy time.Time
}

func (p *pace) noteRun(hadEvents bool) {
	if p.recorded = time.Now(); hadEvents || p.busy.IsZero() {
		p.busy = p.recorded
	}
}

// isBatchDue goes by the beat of the clock, so that several tables find the database open together.
func (p pace) isBatchDue(now time.Time, b batch) bool {
	return now.Truncate(p.every).After(b.oldest) && (p.isCaughtUp || now.Sub(b.begun) >= longestGathering)
}

// isIdleRunDue is for a run with no events. The slot cannot pass what the ledger has, so without
// one a quiet table would keep the WAL of all others. They grow rarer while little is written.
func (p pace) isIdleRunDue(now time.Time, keptBytes lsn) bool {
	waited := now.Sub(p.recorded)
	if waited < min(5*p.every, longestIdle) {
		return false
	}
	return waited >= longestIdle || keptBytes >= walSegment || keptBytes > 0 && waited >= p.recorded.Sub(p.busy)
}
