package cli

import (
	"context"
	"io"
	"sync"
)

// interruptible lets a signal end a read that waits. Nothing is read before it is asked for.
func interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	return &lazyReader{out, sync.OnceFunc(func() {
		go func() {
			_, err := io.Copy(in, r)
			in.CloseWithError(err)
		}()
	})}
}

type lazyReader struct {
	reader io.Reader
	start  func()
}

func (l *lazyReader) Read(to []byte) (int, error) {
	l.start()
	return l.reader.Read(to)
}
