package e2e

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func example(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../../../docs/examples", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheGoExampleIsPaidOnce(t *testing.T) {
	server := harness.Serve(t, "--data", t.TempDir(), "--catalog", example(t, "quests.yaml"))
	for _, want := range []string{"Win three battles: 3/3, claimable\nann got 100 gold\n", "Win three battles: 3/3, done\nann got 0 gold\n"} {
		if got, err := exec.Command("go", "run", example(t, "gameserver"), "-tcp", server.TCP).CombinedOutput(); err != nil || string(got) != want {
			t.Errorf("it printed %q (%v), want %q", got, err, want)
		}
	}
}

func TestThePythonExampleTakesOnlySignedRewards(t *testing.T) {
	python := testenv.Program(t, "python3")
	const secret = "a secret that is long enough to sign with"
	for known, want := range map[string]string{secret: "bob got 100 gold", "another secret": "wrong signature"} {
		addr := testenv.FreeAddr(t)
		_, port, _ := net.SplitHostPort(addr)
		server := harness.Serve(t, "--data", t.TempDir(), "--catalog", example(t, "quests.yaml"), "--reward-url", "http://"+addr, "--reward-secret", secret)
		game := exec.CommandContext(t.Context(), python, "-u", example(t, "gameserver.py"), "--questd", "http://"+server.HTTP, "--port", port)
		game.Env = append(os.Environ(), "QUESTD_REWARD_SECRET="+known)
		printed, err := game.StdoutPipe()
		if game.Stderr = game.Stdout; err != nil || game.Start() != nil {
			t.Fatal("cannot start the example", err)
		}
		var lines []string
		found := false
		for scanner := bufio.NewScanner(printed); !found && scanner.Scan(); {
			lines, found = append(lines, scanner.Text()), strings.Contains(scanner.Text(), "gold") || strings.Contains(scanner.Text(), "signature")
		}
		_ = game.Process.Kill() // with the wrong secret it waits for ever
		_ = game.Wait()
		if !found || !strings.Contains(lines[len(lines)-1], want) {
			t.Errorf("it printed %q, want %q", lines, want)
		}
		testenv.Eventually(t, "only a verified grant to be acknowledged", func() bool { return (len(server.Grants("bob")) == 0) == (known == secret) })
	}
}
