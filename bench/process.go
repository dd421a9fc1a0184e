//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"runtime"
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

func execute(folder, program string, args ...string) (measure, error) {
	command := exec.Command(program, args...)
	var said strings.Builder
	command.Dir, command.Stderr = folder, &said
	began := time.Now()
	output, err := command.Output()
	if err != nil {
		return measure{}, fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &said)
	}
	m := measure{seconds: time.Since(began).Seconds(), output: string(output)}
	if m.peakBytes = command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss; runtime.GOOS != "darwin" {
		m.peakBytes *= 1024
	}
	return m, nil
}
