// Package csharp tests the C# client: as installed from its package, against a real questd.
package csharp

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

const (
	gameToken     = "game-0123456789abcdefghijklmnopqrstuvwxyz"
	operatorToken = "operator-0123456789abcdefghijklmnopqrstuvwxyz"
	secret        = "whsec_c2VjcmV0IGZvciB0aGUgdGVzdHMgb2YgdGhlIGNsaWVudA=="
	oldSecret     = "a plain secret that is long enough to sign with"
)

func TestTheInstalledPackage(t *testing.T) {
	sdk := newSDK(t)
	sources, err := filepath.Glob("tests/*.cs")
	if err != nil {
		t.Fatal(err)
	}
	tests := map[string]string{}
	for _, source := range sources {
		tests[filepath.Base(source)] = read(t, source)
	}
	sdk.addProject("Tests", tests)
	examples := examplesIn(t, "../../docs/integrate/csharp.md")
	if lines := strings.Count(examples[0], "\n"); lines > 20 {
		t.Errorf("the first example has %d lines; a newcomer is promised 20", lines)
	}
	first := strings.Replace(examples[0], `"http://127.0.0.1:7480"`, "args[0]", 1)
	sdk.addProject("Example", map[string]string{"Program.cs": first, "Others.cs": asClass(examples[1:])})
	sdk.build()

	t.Run("passes its tests", func(t *testing.T) { runTests(t, sdk) })
	t.Run("runs the manual's example", func(t *testing.T) { runExample(t, sdk) })
}

// runTests does what the C# program asks for in lines that begin with "ask", and replies with a line.
func runTests(t *testing.T, sdk *sdk) {
	dayStarts := time.Now().UTC().Add(12 * time.Hour).Format("15:04") // so that no reset falls into the test
	catalog := harness.File(t, "quests.yaml", fmt.Sprintf("day_starts: %q\n%s", dayStarts, read(t, "testdata/quests.yaml")))
	tokens := fmt.Sprintf("game ingest,display %s\nalice operator %s\n", gameToken, operatorToken)
	rewards := newReceiver(t)
	server := harness.Serve(t, "--data", t.TempDir(), "--catalog", catalog, "--tokens", harness.File(t, "tokens", tokens),
		"--reward-url", rewards.URL, "--reward-secret", secret, "--reward-secret", oldSecret)
	network := testenv.NewNetwork(t, server.HTTP)

	program := sdk.program(t.Context(), "Tests")
	program.Env = append(program.Env,
		"TEST_URL=http://"+server.HTTP, "TEST_PROXY="+network.URL, "TEST_CATALOG="+catalog,
		"TEST_GAME_TOKEN="+gameToken, "TEST_OPERATOR_TOKEN="+operatorToken,
		"TEST_SECRET="+secret, "TEST_OLD_SECRET="+oldSecret)
	replies, err := program.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	for lines := start(t, program); lines.Scan(); {
		order, asks := strings.CutPrefix(lines.Text(), "ask ")
		if !asks {
			t.Log(lines.Text())
			continue
		}
		reply := ""
		switch verb, argument, _ := strings.Cut(order, " "); verb {
		case "restart":
			server.Kill()
			server = server.Restart()
		case "cut":
			network.Cut()
		case "mend":
			network.Mend()
		case "lose-answer":
			network.LosesAnswer.Store(true)
		case "is-losing":
			reply = strconv.FormatBool(network.LosesAnswer.Load())
		case "has-compressed":
			reply = strconv.FormatBool(network.SawCompressed.Load())
		case "delivery":
			reply = rewards.deliveryOf(t, argument)
		default:
			t.Fatalf("unknown order %q", order)
		}
		fmt.Fprintln(replies, reply)
	}
	if err := program.Wait(); err != nil {
		t.Fatal(err)
	}
}

// runExample also covers a program that has no SynchronizationContext.
func runExample(t *testing.T, sdk *sdk) {
	catalog, err := filepath.Abs("../../docs/examples/quests.yaml")
	if err != nil {
		t.Fatal(err)
	}
	server := harness.Serve(t, "--data", t.TempDir(), "--catalog", catalog)
	ctx, cancel := context.WithTimeout(t.Context(), 45*time.Second) // less than the lobby's poll
	defer cancel()
	lines := start(t, sdk.program(ctx, "Example", "http://"+server.HTTP))
	for wins := range 3 {
		want := fmt.Sprintf("First blood: Win three battles %d/3 Active", wins)
		if !lines.Scan() || lines.Text() != want {
			t.Fatalf("it printed %q, want %q", lines.Text(), want)
		}
		server.Send(`{"player": "ann", "attr": "battle", "tags": {"result": "win"}}`)
	}
}

func start(t *testing.T, program *exec.Cmd) *bufio.Scanner {
	t.Helper()
	printed, err := program.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	program.Stderr = program.Stdout
	if err := program.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = program.Wait() }) // the test's context has ended it
	return bufio.NewScanner(printed)
}

func examplesIn(t *testing.T, page string) (examples []string) {
	t.Helper()
	for _, found := range regexp.MustCompile("(?ms)^```csharp\n(.*?)^```").FindAllStringSubmatch(read(t, page), -1) {
		examples = append(examples, found[1])
	}
	return examples
}

// asClass puts the manual's fragments into a method, with what they take for granted, so that they must compile.
func asClass(fragments []string) string {
	return `using System; using System.Threading; using System.Threading.Tasks; using Questd;
		public abstract class Manual {
			public abstract Task<string> FetchTokenFromYourServer(CancellationToken cancel);
			public abstract void Redraw(Quest quest);
			public abstract void PayOnce(string id, string player, string item, long amount);
			public async Task Run(string url, string token, string secret, CancellationToken destroyCancellationToken,
				QuestTask task, System.Net.HttpListenerRequest request, byte[] body) {
			` + strings.Join(fragments, "\n") + "}}"
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
