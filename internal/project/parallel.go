package project

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel does work on each item, on all cores.
func inParallel[T any](items []T, work func(index int, item T)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := next.Add(1); i <= int64(len(items)); i = next.Add(1) {
				work(int(i-1), items[i-1])
			}
		})
	}
	workers.Wait()
}
