package typescript

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	gameToken     = "game-0123456789abcdefghijklmnopqrstuvwxyz"
	operatorToken = "operator-0123456789abcdefghijklmnopqrstuvwxyz"
	rewardSecret  = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSwMfKQ9r8GKYo="

	// patience is generous, since it only ends a test that has failed.
	patience = 3 * time.Minute
)

func TestThePackedClient(t *testing.T) {
	t.Parallel()
	needTools(t)
	project := installPackage(t)
	for name, test := range map[string]func(*testing.T, string){
		"against questd":    testAgainstQuestd,
		"the guide's types": testGuideTypes,
		"the first example": testFirstExample,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, project)
		})
	}
}

// installPackage packs the client, and returns an empty project that has installed the tarball.
func installPackage(t *testing.T) string {
	project := t.TempDir()
	if err := run(exec.Command("npm", "pack", "--ignore-scripts=false", "--pack-destination", project)); err != nil {
		t.Fatal(err)
	}
	save(t, project, "package.json", `{"private": true, "type": "module"}`)
	tarballs, _ := filepath.Glob(filepath.Join(project, "*.tgz"))
	if len(tarballs) != 1 || !strings.Contains(guide(t), filepath.Base(tarballs[0])) {
		t.Fatalf("npm made %q, which the guide does not name", tarballs)
	}
	install := exec.Command("npm", "install", "--offline", "--no-audit", tarballs[0])
	install.Dir = project
	if err := run(install); err != nil {
		t.Fatal(err)
	}
	return project
}

func testAgainstQuestd(t *testing.T, project string) {
	bundle := filepath.Join(project, "tests.js")
	esbuild := exec.Command("node_modules/.bin/esbuild", "test/all.ts", "--bundle", "--platform=node",
		"--format=esm", "--external:questd-client", "--ignore-annotations", "--sourcemap=inline",
		"--outfile="+bundle)
	if err := run(esbuild); err != nil {
		t.Fatal(err)
	}

	catalog, err := filepath.Abs("test/quests.yaml")
	if err != nil {
		t.Fatal(err)
	}
	tokens := harness.File(t, "tokens.txt", "game ingest,display "+gameToken+"\nalice operator "+operatorToken+"\n")
	server := harness.Serve(t, "--data", t.TempDir(), "--catalog", catalog, "--tokens", tokens)
	webhook := testenv.FreeAddr(t)
	pusher := harness.Serve(t, "--data", t.TempDir(), "--catalog", catalog,
		"--reward-url", "http://"+webhook, "--reward-secret", rewardSecret)
	restarts := make(chan struct{}, 1)
	network := testenv.NewNetwork(t, server.HTTP)
	controls := startControls(t, network, sync.OnceFunc(func() {
		server.Kill()
		restarts <- struct{}{} // only the test's own goroutine may start a server
	}))

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	// It must also end by itself: a closed copy may leave no timer or connection behind.
	node := exec.CommandContext(ctx, "node", "--enable-source-maps", "--test-reporter=spec", bundle)
	node.Env = append(os.Environ(), "DIRECT=http://"+server.HTTP, "PROXY="+network.URL, "CONTROLS="+controls,
		"PUSHER=http://"+pusher.HTTP, "WEBHOOK=http://"+webhook, "REWARD_SECRET="+rewardSecret,
		"GAME_TOKEN="+gameToken, "OPERATOR_TOKEN="+operatorToken, "CATALOG="+catalog)
	ended := make(chan error)
	var printed []byte
	go func() {
		var err error
		printed, err = node.CombinedOutput()
		ended <- err
	}()
	for {
		select {
		case <-restarts:
			server.Restart()
		case err := <-ended:
			t.Logf("%s", printed)
			if err != nil || !regexp.MustCompile(`pass [1-9]`).Match(printed) {
				t.Fatalf("the tests in Node failed: %v", err)
			}
			return
		}
	}
}

// testGuideTypes checks the guide's examples against the package's own declarations.
func testGuideTypes(t *testing.T, project string) {
	compiler, err := filepath.Abs("node_modules/typescript/bin/tsc")
	if err != nil {
		t.Fatal(err)
	}
	check := exec.Command("node", compiler, "--noEmit", "--strict", "--skipDefaultLibCheck",
		"--module", "nodenext", "--target", "es2022")
	check.Dir = project
	for i, example := range examples(t) {
		check.Args = append(check.Args, save(t, project, fmt.Sprintf("example%d.ts", i), example))
	}
	if err := run(check); err != nil {
		t.Fatal(err)
	}
}

func testFirstExample(t *testing.T, project string) {
	example := examples(t)[0]
	if lines := strings.Count(example, "\n"); lines > 20 {
		t.Errorf("the example has %d lines", lines)
	}
	demo := harness.Listen(t, "demo")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	script := save(t, project, "quests.mjs", strings.Replace(example, "127.0.0.1:7480", demo.HTTP, 1))
	node := exec.CommandContext(ctx, "node", script)
	node.Stderr = os.Stderr
	printed, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	defer func() {
		cancel()
		_ = node.Wait() // it runs until it is killed
	}()
	if err != nil {
		t.Fatal(err)
	}

	lines := bufio.NewScanner(printed)
	see := func(want string) {
		for lines.Scan() {
			if lines.Text() == want {
				return
			}
		}
		t.Fatalf("the example never printed %q", want)
	}
	see("Win three battles: 0/3, active")
	see("Win three battles: 1/3, active")
	demo.Send(strings.Repeat(`{"player": "ann", "attr": "battle", "tags": {"result": "win"}}`+"\n", 2))
	see("Win three battles: 3/3, claimable")
}

func guide(t *testing.T) string {
	page, err := os.ReadFile("../../docs/integrate/typescript.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func examples(t *testing.T) (found []string) {
	for _, fence := range regexp.MustCompile("(?s)```ts\n(.*?)```").FindAllStringSubmatch(guide(t), -1) {
		found = append(found, fence[1])
	}
	if len(found) == 0 {
		t.Fatal("the guide has no example")
	}
	return found
}

func save(t *testing.T, folder, name, text string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
