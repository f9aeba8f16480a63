// Package browser gives a test a real, headless Chromium.
// It stands apart from testenv so that other tests need not link the DevTools protocol.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
)

const setting = "QUESTD_TEST_CHROMIUM"

// Open starts a Chromium that reaches only loopback, and returns its tab. It ends with the test.
// Without a Chromium the test is skipped, loudly, or under CI fails.
func Open(t testing.TB, extra ...chromedp.ExecAllocatorOption) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(find(t)),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it will not start with one
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, flag := range []string{
		"disable-background-networking", "disable-component-update", "disable-quic", "no-proxy-server", "disable-gpu",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(options, extra...)...)
	t.Cleanup(stop)
	tab, closeTab := chromedp.NewContext(allocator)
	t.Cleanup(closeTab)
	if err := chromedp.Do(tab); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	return tab
}

func find(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(setting); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const advice = "put chromium on PATH, or name it in " + setting
	if os.Getenv("CI") == "true" {
		t.Fatal("CI may skip no test: " + advice)
	}
	fmt.Fprintf(os.Stderr, "SKIPPED %s: %s\n", t.Name(), advice)
	t.Skip(advice)
	return ""
}
