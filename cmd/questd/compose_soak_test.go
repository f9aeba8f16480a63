//go:build soak

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// The compose file's questd services run as processes, with every address moved to loopback.
func TestTheComposeStackWithoutContainers(t *testing.T) {
	secrets, services, brokers := t.TempDir(), readCompose(t), testenv.Kafka(t)
	makeComposeTokens(t, secrets)
	token := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(secrets, name+".token"))
		return strings.TrimSpace(string(text))
	}
	catalog, _ := filepath.Abs("../../configs/catalog")
	topic := brokers.Topic(8)
	local := map[string]string{
		"QUESTD_REDIS": testenv.Redis(t).URL, "QUESTD_MONGO": testenv.Mongo(t).URL, "QUESTD_MYSQL": testenv.MySQL(t).URL,
		"QUESTD_ADVERTISE": "127.0.0.1",
	}
	start := func(name string) (harness.API, string) {
		moved := strings.NewReplacer("0.0.0.0:7480", "127.0.0.1:0", "0.0.0.0:7481", "127.0.0.1:0", "/secrets", secrets,
			"/data", t.TempDir(), "/catalog", catalog, "kafka:9092", strings.Join(brokers.Addrs, ","), "=events", "="+topic)
		var command harness.Command
		for _, arg := range services[name].Command {
			if arg = moved.Replace(arg); strings.Contains(arg, "0.0.0.0") {
				t.Fatalf("%s would listen beyond loopback", arg)
			}
			command.Args = append(command.Args, arg)
		}
		for variable, value := range services[name].Environment {
			if variable != "QUESTD_NODE_NAME" {
				value = local[variable]
			}
			command.Env = append(command.Env, variable+"="+value)
		}
		process, ready := command.Start(t), regexp.MustCompile(`msg=ready http=(\S+) tcp=(\S+)`)
		testenv.Eventually(t, name, func() bool { return ready.MatchString(process.Stderr()) })
		addrs := ready.FindStringSubmatch(process.Stderr())
		return harness.API{T: t, HTTP: addrs[1]}, addrs[2]
	}
	start("node-1")
	start("node-2")
	router, tcp := start("router")
	admin, game := router.As(token("admin")), router.As(token("game"))

	router.Do("GET", "/readyz", "").Want(200)
	router.Do("GET", "/v1/players/42/quests", "").Problem(401, fault.Unauthorized)
	game.Do("GET", "/v1/admin/catalog", "").Problem(403, fault.Forbidden)
	if err := brokers.Client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Value: []byte(`{"player": "42", "attr": "login"}`)}).FirstErr(); err != nil {
		t.Fatal(err)
	}
	minted := harness.Decode[httpapi.PlayerToken](game.Do("POST", "/v1/players/42/token", "").Want(200)).Token
	testenv.Eventually(t, "the event from Kafka to show in the history", func() bool {
		return strings.Contains(router.As(minted).Do("GET", "/v1/players/42/history", "").Want(200).Body, `"quest"`)
	})
	player, err := client.Dial(t.Context(), tcp, client.Options{Token: minted})
	if err != nil {
		t.Fatal(err)
	}
	defer player.Close()
	_, own := player.Quests(t.Context(), "42")
	if _, other := player.Quests(t.Context(), "43"); own != nil || client.CodeOf(other) != client.CodeForbidden {
		t.Errorf("through the router, its own quests: %v; another's: %v", own, other)
	}

	admin.Do("DELETE", "/v1/admin/players/43", "", httpapi.ReasonHeader, "ticket%207").Want(200)
	testenv.Eventually(t, "the erasure to be audited", func() bool {
		trail := harness.Run(t, "audit", "--http", router.HTTP, "--token", token("admin")).Stdout
		return strings.Contains(trail, `"ticket 7"`) && strings.Contains(trail, `"admin"`)
	})
}
