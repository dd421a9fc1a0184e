package build

import (
	"fmt"
	"time"

	"asof/internal/history"
	"asof/internal/project"
)

// Status is how a node ended, in the words of run_results.json.
type Status string

// The statuses.
const (
	Success Status = "success"
	Failed  Status = "error"
	Skipped Status = "skipped"
	// A test that ran has one of these.
	Passed     Status = "pass"
	Warned     Status = "warn"
	TestFailed Status = "fail"
)

// IsVerdict reports whether the status is that of a test that ran.
func (s Status) IsVerdict() bool { return s == Passed || s == Warned || s == TestFailed }

// IsFailure reports whether the status stops what depends on the node.
func (s Status) IsFailure() bool { return s == Failed || s == TestFailed }

// Result is what became of one node.
type Result struct {
	Node   *project.Node
	Status Status
	// Message says what was done, what went wrong, or why the node was skipped.
	Message string
	// Detail is a table of the rows that a test found wrong, and Failures is dbt's count for them.
	Detail   string
	Failures int64
	// SQL is the compiled code, and Relation the node's. Like the other texts, they hold no secrets.
	SQL, Relation string
	// Rows counts what a seed or an incremental model wrote.
	Rows int64
	// History is set for a snapshot that was taken.
	History *history.Result
	// IsRefused is set for one that would have made a wrong history.
	IsRefused bool
	// Freshness is set for a source that was measured.
	Freshness *Freshness

	Thread                      int
	Started, Compiled, Finished time.Time
}

func skipped(n *project.Node, format string, args ...any) Result {
	return Result{Node: n, Status: Skipped, Message: fmt.Sprintf(format, args...)}
}
