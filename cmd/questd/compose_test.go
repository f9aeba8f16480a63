package main

import (
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/test/testenv"
)

type composeService struct {
	Command     []string
	Environment map[string]string
}

func readCompose(t *testing.T) map[string]composeService {
	text, err := os.ReadFile("../../configs/compose/compose.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var file struct{ Services map[string]composeService }
	if err := yaml.Unmarshal(regexp.MustCompile(`\$\{STACK_PASSWORD[^}]*\}`).ReplaceAll(text, []byte("pw")), &file); err != nil {
		t.Fatal(err)
	}
	return file.Services
}

// Parsing also runs each command's Validate, and binds nothing.
func TestTheComposeFilesFlagsParse(t *testing.T) {
	services := readCompose(t)
	for _, name := range []string{"router", "node-1", "node-2"} {
		t.Run(name, func(t *testing.T) {
			for variable, value := range services[name].Environment {
				t.Setenv(variable, value)
			}
			parsed, err := newParser(new(cli)).Parse(services[name].Command)
			if err != nil {
				t.Fatal(err)
			}
			for variable := range services[name].Environment {
				if !slices.ContainsFunc(parsed.Flags(), func(flag *kong.Flag) bool { return slices.Contains(flag.Envs, variable) }) {
					t.Errorf("no flag reads %s", variable)
				}
			}
		})
	}
}

// makeComposeTokens runs the script of the service "tokens" in dir.
func makeComposeTokens(t *testing.T, dir string) {
	script := exec.Command("sh", "-ec", readCompose(t)["tokens"].Command[0])
	script.Dir, script.Env = dir, []string{"PATH=" + filepath.Dir(testenv.Binary(t))}
	if printed, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
}

func TestTheComposeFileMakesItsTokensOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	makeComposeTokens(t, dir)
	gate, err := access.Open(access.Flags{Tokens: filepath.Join(dir, "tokens")}, slog.New(slog.DiscardHandler), capture.New())
	if err != nil {
		t.Fatal(err)
	}
	makeComposeTokens(t, dir)
	for name, roles := range map[string]access.Roles{"admin": access.Operator, "game": access.Ingest | access.Display, "router": access.Ingest | access.Display} {
		token, _ := os.ReadFile(filepath.Join(dir, name+".token"))
		if caller, refusal := gate.Admit(strings.TrimSpace(string(token))); refusal != nil || caller.Roles != roles {
			t.Errorf("%s: %v, %v", name, caller, refusal)
		}
	}
}

func TestTheImageStartsOnlyWithTokens(t *testing.T) {
	text, err := os.ReadFile("../../Dockerfile")
	if err != nil {
		t.Fatal(err)
	}
	_, command, _ := strings.Cut(string(text), "\nCMD ")
	var args []string
	if err := json.Unmarshal([]byte(command), &args); err != nil {
		t.Fatal(err)
	}
	if _, err := newParser(new(cli)).Parse(args); err == nil || !strings.Contains(err.Error(), "--allow-open") {
		t.Errorf("with no tokens: %v", err)
	}
	t.Setenv("QUESTD_TOKENS", "/secrets/tokens")
	if _, err := newParser(new(cli)).Parse(args); err != nil {
		t.Error(err)
	}
}
