package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// browser is a tab of headless Chromium. A script's exception fails the test, as does a request to anywhere else.
type browser struct {
	*testing.T
	ctx context.Context
}

// newBrowser skips the test without Chromium, unless ASOF_ALL_ENGINES is set.
func newBrowser(t *testing.T) browser {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("ASOF_ALL_ENGINES") == "" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1200, 900),
		chromedp.WSURLReadTimeout(3*time.Minute), // a first start on a busy machine takes more than the usual 20 seconds
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, endTime := context.WithTimeout(context.Background(), 10*time.Minute)
	ctx, endBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, endTab := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("a script failed: %v", e.ExceptionDetails)
		case *network.EventRequestWillBeSent:
			if address := e.Request.URL; !strings.HasPrefix(address, "http://127.0.0.1:") && !strings.HasPrefix(address, "data:") && !strings.HasPrefix(address, "file:") {
				t.Errorf("a page asked for %s", address)
			}
		}
	}))
	t.Cleanup(func() { endTab(); endBrowser(); endTime() })
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// load waits for the page that the steps lead to.
func (b browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if _, err := chromedp.RunResponse(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) value(expression string) string {
	b.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.Fatal(err)
	}
	return text
}

// expect waits until an expression's value holds a text.
func (b browser) expect(expression, want string) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(b.value(expression), want); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%s is %q, and lacks %q", expression, b.value(expression), want)
		}
	}
}

// shows expects a text among the elements of a selector, each of which ends in a semicolon.
func (b browser) shows(selector, want string) {
	b.Helper()
	b.expect(fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent.trim().replace(/\s+/g, " ") + ";").join("")`, selector), want)
}

func (b browser) prefer(scheme string) {
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		b.Fatal(err)
	}
}
