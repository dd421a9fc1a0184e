//go:build unix

package main

import (
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// measure is one whole process.
type measure struct {
	seconds   float64
	peakBytes int64
	output    string
}

func (m measure) time() string {
	if m.seconds < 1 {
		return fmt.Sprintf("%.0f ms", m.seconds*1000)
	}
	return fmt.Sprintf("%.2f s", m.seconds)
}

func (m measure) memory() string { return fmt.Sprintf("%d MB", m.peakBytes/1e6) }

// over gives how many times as long m took as other.
func (m measure) over(other measure) string { return fmt.Sprintf("%.2f", m.seconds/other.seconds) }

// execute times a program. Linux counts the memory of this process as the
// child's least, so the benchmark opens no database of its own in process.
func execute(folder, program string, args ...string) (measure, error) {
	var output strings.Builder
	m, err := executeInto(&output, folder, program, args...)
	if m.output = output.String(); err != nil {
		err = fmt.Errorf("%w%s", err, m.output)
	}
	return m, err
}

// executeInto discards the output if out is nil. A program that fails has its time too.
func executeInto(out io.Writer, folder, program string, args ...string) (measure, error) {
	command := exec.Command(program, args...)
	var said strings.Builder
	command.Dir, command.Stdout, command.Stderr = folder, out, &said
	began := time.Now()
	err := command.Run()
	m := measure{seconds: time.Since(began).Seconds()}
	if err != nil {
		return m, fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &said)
	}
	if m.peakBytes = command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS != "darwin" {
		m.peakBytes *= 1024
	}
	return m, nil
}

// alternate takes turns between jobs, so that a busy moment hits all alike.
// It returns each job's median time and highest memory.
func alternate(rounds int, jobs ...func() (measure, error)) ([]measure, error) {
	seconds, summary := make([][]float64, len(jobs)), make([]measure, len(jobs))
	for range rounds {
		for i, job := range jobs {
			m, err := job()
			if err != nil {
				return nil, err
			}
			seconds[i], summary[i].peakBytes = append(seconds[i], m.seconds), max(summary[i].peakBytes, m.peakBytes)
		}
	}
	for i := range summary {
		summary[i].seconds = median(seconds[i])
	}
	return summary, nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
