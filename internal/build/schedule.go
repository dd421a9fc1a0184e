package build

import (
	"context"
	"errors"
	"slices"

	"asof/internal/project"
)

var errFailFast = errors.New("another node failed, and --fail-fast is set")

// scheduler hands out each selected node once all that it depends on is done.
// Order and failure pass through the nodes that are not selected.
type scheduler struct {
	*run
	selected map[*project.Node]bool
	// waiting counts for each node what is still to be done before it, and next lists the nodes that wait for one.
	waiting map[*project.Node]int
	next    map[*project.Node][]*project.Node
	// blockedBy is the failed ancestor of a node.
	blockedBy map[*project.Node]*project.Node
	// ready is in reverse order, so that the next node is cheap to take.
	ready []*project.Node
}

func (r *run) runNodes(ctx context.Context, threads int) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := r.newScheduler()
	finished := make(chan Result)
	var idle []int
	for thread := threads; thread > 0; thread-- {
		idle = append(idle, thread)
	}
	for len(s.ready) > 0 || len(idle) < threads {
		if len(s.ready) > 0 && len(idle) > 0 {
			n, thread := pop(&s.ready), pop(&idle)
			go func() { finished <- r.runJob(ctx, n, thread) }()
			continue
		}
		result := <-finished
		idle = append(idle, result.Thread)
		r.finish(result)
		if result.Status.IsFailure() && !r.CompileOnly {
			s.blockedBy[result.Node] = result.Node
		}
		if result.Status.IsFailure() && r.project.Options.FailFast {
			stop(errFailFast)
		}
		s.release(result.Node)
	}
}

func pop[T any](stack *[]T) T {
	last := len(*stack) - 1
	top := (*stack)[last]
	*stack = (*stack)[:last]
	return top
}

func (r *run) newScheduler() *scheduler {
	s := &scheduler{
		run: r, selected: map[*project.Node]bool{}, blockedBy: map[*project.Node]*project.Node{},
		waiting: map[*project.Node]int{}, next: map[*project.Node][]*project.Node{},
	}
	for _, n := range r.Nodes {
		s.selected[n] = true
	}
	waits := r.waits(s.selected)
	for _, n := range r.project.Nodes {
		s.waiting[n] = len(waits[n])
		for _, earlier := range waits[n] {
			s.next[earlier] = append(s.next[earlier], n)
		}
	}
	for _, n := range slices.Backward(r.project.Nodes) {
		if len(waits[n]) == 0 {
			s.admit(n)
		}
	}
	return s
}

// release passes on that a node is done.
func (s *scheduler) release(n *project.Node) {
	for _, child := range s.next[n] {
		if cause := s.blockedBy[n]; cause != nil {
			s.blockedBy[child] = cause
		}
		if s.waiting[child]--; s.waiting[child] == 0 {
			s.admit(child)
		}
	}
}

func (s *scheduler) admit(n *project.Node) {
	switch cause := s.blockedBy[n]; {
	case !s.selected[n]:
		s.release(n)
	case cause != nil:
		s.finish(skipped(n, "%s failed", cause.Label()))
		s.release(n)
	default:
		i, _ := slices.BinarySearchFunc(s.ready, n, func(a, b *project.Node) int { return project.CompareNodes(b, a) })
		s.ready = slices.Insert(s.ready, i, n)
	}
}
