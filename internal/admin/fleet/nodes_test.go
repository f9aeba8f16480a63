package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func awaitBattles(t *testing.T, stream *client.Subscription, want int64) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for {
		notice, err := stream.Next(ctx)
		if err != nil && !errors.Is(err, client.ErrMissed) {
			t.Fatalf("no notice of %d battles: %v", want, err)
		}
		if slices.ContainsFunc(notice.Quests, func(q client.Quest) bool { return q.ID == 1 && q.Tasks[0].Progress == want }) {
			return
		}
	}
}

func metric(t *testing.T, node *harness.Server, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(`(?m)^questd_` + name + ` (\S+)$`).FindStringSubmatch(node.Do(http.MethodGet, "/metrics", "").Body)
	if match == nil {
		t.Fatalf("no metric %s", name)
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	return value
}

func TestAnEmbeddedNodeIsAFleetOfOne(t *testing.T) {
	t.Parallel()
	node := harness.Serve(t, "--data", t.TempDir(), "--node-name", "solo")
	if n := awaitNodes(t, node, 1)[0]; n.Name != "solo" || !n.Self || n.Owned != store.DefaultPartitions || n.TCP != node.TCP {
		t.Errorf("the node is listed as %+v", n)
	}
	if out := harness.Run(t, "nodes", "--http", node.HTTP).Stdout; !regexp.MustCompile(`solo +ready +` + node.HTTP).MatchString(out) {
		t.Errorf("questd nodes printed:\n%s", out)
	}
}

func TestSettingsReachEveryNode(t *testing.T) {
	t.Parallel()
	url := testenv.Redis(t).URL
	first, second := serve(t, url), serve(t, url)
	gated := game + "  - {id: 9, audience: {list: vip}, tasks: [{id: 1, complete: {when: {count: battle, at_least: 9}}}]}\n"
	sees := func(player string) func() bool {
		return func() bool {
			return second.Do(http.MethodGet, harness.Player(player)+"/quests/9", "").Status == http.StatusOK
		}
	}
	first.Do(http.MethodPut, "/v1/admin/lists/vip", "ann\n").Want(http.StatusOK)
	for _, change := range []struct {
		path, body string
		seen       func() bool
	}{
		{"/v1/admin/catalog", gated, sees("ann")},
		{"/v1/admin/lists/vip", "ann\nbob\n", sees("bob")},
		// The route that lists switches would read the store itself.
		{"/v1/admin/switches/prefilter", `{"mode": "off"}`, func() bool { return metric(t, second, `switch_mode\{switch="prefilter"\}`) == 0 }},
	} {
		if change.seen() {
			t.Fatalf("%s: the change shows before it is made", change.path)
		}
		first.Do(http.MethodPut, change.path, change.body).Want(http.StatusOK)
		began := time.Now()
		testenv.Eventually(t, change.path+" to reach the other node", change.seen)
		t.Logf("%s took %v", change.path, time.Since(began).Round(time.Millisecond))
	}
}

func TestWorkIsSharedOutAndMovesWhenANodeDies(t *testing.T) {
	t.Parallel()
	redis, game := testenv.Redis(t), newReceiver(t)
	urls := []string{"--reward-url", game.URL, "--message-url", game.URL}
	// The node without URLs must be left out of the deliveries, or its share would never go.
	idle, staying, dying := serve(t, redis.URL), serve(t, redis.URL, urls...), serve(t, redis.URL, urls...)
	for _, n := range []*harness.Server{idle, staying, dying} {
		testenv.Eventually(t, "a third of the partitions", func() bool {
			share := metric(t, n, "fleet_partitions")
			return share == 21 || share == 22
		})
	}
	admin := redis.Admin()

	// One node alone polls each partition five times a second, and three that did not share would do it 14 times.
	admin.ConfigResetStat(t.Context())
	began := time.Now()
	time.Sleep(2 * time.Second)
	var polls float64
	_, stats, _ := strings.Cut(admin.Info(t.Context(), "commandstats").Val(), "cmdstat_zcount:")
	if _, err := fmt.Sscanf(stats, "calls=%f", &polls); err != nil || polls/store.DefaultPartitions/time.Since(began).Seconds() > 10 {
		t.Errorf("%v polls in %v: %v", polls, time.Since(began), err)
	}

	dying.Kill()
	logins := everyone("login", "")
	for i := range logins {
		logins[i].Time = time.Now().Add(-5 * time.Minute) // so that the timers are due at once
	}
	if _, err := dial(t, staying.TCP, client.Options{}).Push(t.Context(), logins...); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "every timer's reward and message", func() bool {
		rewards, ids, messaged := game.counts()
		return rewards == players && ids == players && messaged == players
	})
	// Only now, since any event would settle its player.
	if _, err := dial(t, idle.TCP, client.Options{}).Push(t.Context(), everyone("battle", "")...); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the team's sum", func() bool { return staying.Quest("0", 3).Tasks[0].Progress == players })
	for _, n := range awaitNodes(t, staying, 2) {
		if n.Owned != 32 {
			t.Errorf("%s has %d partitions", n.Name, n.Owned)
		}
	}
}

func TestAStreamShowsChangesMadeOnAnotherNode(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	watching := serve(t, redis.URL)
	stream, err := dial(t, watching.TCP, client.Options{}).Subscribe(t.Context(), "{a}/b")
	if err != nil {
		t.Fatal(err)
	}
	battle := `{"player": "{a}/b", "attr": "battle"}` + "\n"
	// The writer starts later, and commits at once, before it can know of the stream.
	writing := serve(t, redis.URL)
	writing.Send(battle)
	awaitBattles(t, stream, 1)

	testenv.Eventually(t, "the writer to know of the stream", func() bool { return metric(t, writing, "fleet_watched_players") == 1 })
	admin := redis.Admin()
	spy := admin.PSubscribe(t.Context(), "qd:*")
	defer spy.Close()
	if _, err := spy.Receive(t.Context()); err != nil {
		t.Fatal(err)
	}
	writing.Send(strings.Repeat(`{"player": "unwatched", "attr": "battle"}`+"\n", 5))
	writing.Send(strings.Repeat(battle, 4))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for granted := false; !granted; {
		notice, err := stream.Next(ctx)
		if err != nil {
			t.Fatal(err)
		}
		granted = len(notice.Grants) == 1 && notice.Grants[0].Item == "gold"
	}
	for relayed := false; !relayed; {
		message, err := spy.ReceiveMessage(ctx)
		if err != nil || strings.Contains(message.Payload, "unwatched") {
			t.Fatalf("a player with no stream costs a message: %v, %v", message, err)
		}
		relayed = strings.Contains(message.Payload, "{a}/b")
	}

	admin.ClientKillByFilter(t.Context(), "type", "pubsub")
	writing.Send(battle)
	awaitBattles(t, stream, 6)
	stream.Close()
	testenv.Eventually(t, "the writer to forget the stream", func() bool { return metric(t, writing, "fleet_watched_players") == 0 })
}

func TestWaitingForWhatRedisCannotGiveIsRefused(t *testing.T) {
	t.Parallel()
	redis := testenv.Redis(t)
	node := serve(t, redis.URL, "--redis-wait-aof")
	node.Send(`{"player": "1", "attr": "battle"}`)
	if stats := redis.Admin().Info(t.Context(), "commandstats").Val(); !strings.Contains(stats, "cmdstat_waitaof") {
		t.Error("WAITAOF was never sent")
	}
	redis.Admin().ConfigSet(t.Context(), "appendonly", "no")
	node.Do(http.MethodPost, "/v1/events", `{"player": "1", "attr": "battle"}`).Problem(http.StatusServiceUnavailable, fault.Unavailable)

	for want, flags := range map[string][]string{
		"0 of 1 Redis replicas": {"--redis", redis.URL, "--redis-wait-replicas", "1"},
		"appendonly":            {"--redis", redis.URL, "--redis-wait-aof"},
		"need --redis":          {"--data", t.TempDir(), "--redis-wait-aof"},
		"not a Redis Cluster":   {"--redis", "redis+cluster://" + redis.Addr},
		"--node-name":           {"--redis", redis.URL, "--allow-data-loss", "--node-name", "a b"},
	} {
		result := harness.Run(t, append([]string{"serve", "--http", "127.0.0.1:0", "--tcp", "127.0.0.1:0"}, flags...)...)
		if result.Status == 0 || !strings.Contains(result.Stderr, want) {
			t.Errorf("%v: status %d, want %q in: %s", flags, result.Status, want, result.Stderr)
		}
	}
}
