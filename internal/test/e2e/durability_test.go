package e2e

import (
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestServeAndDoctorAgreeOnARedis(t *testing.T) {
	t.Parallel()
	const (
		noConfig = " --rename-command CONFIG hidden"
		noInfo   = " --rename-command INFO hidden-too"
	)
	for _, c := range []struct{ settings, flags, refusal string }{
		{"", "", ""},
		{"--appendonly no", "", "config set appendonly yes"},
		{"--appendonly no", "--allow-data-loss", ""},
		{"--appendonly no", "--redis-durable", ""},
		{"--appendfsync everysec", "", "appendfsync everysec"},
		{"--no-appendfsync-on-rewrite yes", "", "no-appendfsync-on-rewrite yes"},
		{"--maxmemory-policy volatile-lru", "", "config set maxmemory-policy noeviction"},
		{"--maxmemory-policy allkeys-lru", "--allow-data-loss", ""},
		{noConfig, "", ""},
		{"--appendfsync everysec" + noConfig, "", "WAITAOF"},
		{"--appendonly no" + noConfig, "", "--redis-durable"},
		{"--maxmemory-policy allkeys-lru" + noConfig, "--redis-durable", "allkeys-lru"},
		{noConfig + noInfo, "", "denies INFO"},
		{noConfig + noInfo, "--redis-durable", ""},
		{"--user default on nopass ~* resetchannels +@all", "", "'&qd:*'"},
		{"--user default on nopass ~qd:* &qd:* +@all", "", ""},
	} {
		t.Run(c.settings+" "+c.flags, func(t *testing.T) {
			t.Parallel()
			url := testenv.Redis(t, strings.Fields(c.settings)...).URL
			flags := append(strings.Fields(c.flags), "--redis", url)
			doctor := harness.Run(t, append([]string{"doctor"}, flags...)...)
			if c.refusal == "" {
				serveCounting(t, url, strings.Fields(c.flags)...).Send(oneBattle)
				if doctor.Status != 0 {
					t.Errorf("the doctor refuses it: %+v", doctor)
				}
				return
			}
			serve := harness.Run(t, append([]string{"serve", "--http", "127.0.0.1:0", "--tcp", "127.0.0.1:0"}, flags...)...)
			for _, result := range []harness.Result{serve, doctor} {
				if result.Status != 1 || !strings.Contains(result.Stdout+result.Stderr, c.refusal) {
					t.Errorf("want status 1 and %q: %+v", c.refusal, result)
				}
			}
		})
	}
}

// awaitWrite sends events until one gets the status, and says the text.
func awaitWrite(t *testing.T, server *harness.Server, status int, text string) {
	t.Helper()
	testenv.Eventually(t, "a write to say "+text, func() bool {
		reply := server.Do(http.MethodPost, "/v1/events", `{"player": "bob", "attr": "battle"}`)
		return reply.Status == status && strings.Contains(reply.Body, text)
	})
}

func TestASettingThatGetsWorseStopsWrites(t *testing.T) {
	t.Parallel()
	for name, user := range map[string]string{"CONFIG allowed": "", "CONFIG denied": "game:secret@"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			redis := testenv.Redis(t, strings.Fields("--user game on >secret ~* &* +@all -config")...)
			server, admin := serveCounting(t, "redis://"+user+redis.Addr), redis.Admin()
			server.Send(oneBattle)
			for _, c := range []struct{ setting, bad, good string }{
				{"maxmemory-policy", "allkeys-lru", "noeviction"}, {"appendfsync", "everysec", "always"},
			} {
				must(t, admin.ConfigSet(t.Context(), c.setting, c.bad).Err())
				awaitWrite(t, server, http.StatusServiceUnavailable, c.setting)
				server.WantProgress("ann", 1, 1)
				must(t, admin.ConfigSet(t.Context(), c.setting, c.good).Err())
				awaitWrite(t, server, http.StatusOK, "applied")
			}
		})
	}
}

func TestAMasterWaitsForItsLostReplicaUntilItIsReleased(t *testing.T) {
	t.Parallel()
	master := testenv.Redis(t, "--repl-diskless-sync-delay", "0")
	host, port, _ := net.SplitHostPort(master.Addr)
	replica := testenv.Redis(t, "--replicaof", host, port)
	replica.AwaitSync()
	server := serveCounting(t, master.URL)
	server.Send(oneBattle)

	replica.Kill()
	awaitWrite(t, server, http.StatusServiceUnavailable, "questd store release")
	replica.Start()
	awaitWrite(t, server, http.StatusOK, "applied")

	// Neither Redis nor questd forgets the replica by a restart.
	server.Stop()
	replica.Kill()
	master.Kill()
	master.Start()
	server = harness.Serve(t, "--redis", master.URL)
	awaitWrite(t, server, http.StatusServiceUnavailable, "questd store release")
	server.WantProgress("ann", 1, 1)
	if result := harness.Run(t, "store", "release", "--redis", master.URL); result.Status != 0 {
		t.Fatalf("store release: %+v", result)
	}
	awaitWrite(t, server, http.StatusOK, "applied")
}
