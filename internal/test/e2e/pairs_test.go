package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/store/jsondoc"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

// wantExit runs a command, and returns all that it printed.
func wantExit(t *testing.T, status int, text string, args ...string) string {
	t.Helper()
	result := harness.Run(t, args...)
	printed := result.Stdout + result.Stderr
	if result.Status != status || !strings.Contains(printed, text) {
		t.Fatalf("%v: want status %d and %q, got %+v", args, status, text, result)
	}
	return printed
}

// feed is a topic of one partition, with a group of the same name.
type feed struct {
	*testenv.Brokers
	t     *testing.T
	topic string
	flags []string
}

func newFeed(t *testing.T) feed {
	brokers := testenv.Kafka(t)
	topic := brokers.Topic(1)
	flags := []string{"--kafka", strings.Join(brokers.Addrs, ","), "--kafka-topic", topic, "--kafka-group", topic}
	return feed{brokers, t, topic, flags}
}

func (f feed) produce(values ...string) {
	for _, value := range values {
		if err := f.Client.ProduceSync(f.t.Context(), &kgo.Record{Topic: f.topic, Value: []byte(value)}).FirstErr(); err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f feed) at(offset int64) (offsets kadm.Offsets) {
	offsets.AddOffset(f.topic, 0, offset, -1)
	return offsets
}

func awaitKafka(t *testing.T, server *harness.Server, text string) {
	t.Helper()
	testenv.Eventually(t, "the position to say "+text, func() bool {
		return strings.Contains(server.Do(http.MethodGet, "/v1/admin/kafka", "").Body, text)
	})
}

func sinkAnn(t *testing.T, server *harness.Server) {
	t.Helper()
	server.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "on"}`).Want(http.StatusOK)
	testenv.Eventually(t, "ann to be sunk", func() bool {
		server.Do(http.MethodPost, "/v1/admin/cold/sink?idle=0s", "")
		return strings.Contains(server.Do(http.MethodGet, "/v1/admin/players/ann/tier", "").Body, `"cold"`)
	})
}

func TestKafkaRecordsCountOnceWhenReadAgainAfterTheirIDsAreGone(t *testing.T) {
	t.Parallel()
	f, url := newFeed(t), testenv.Redis(t).URL
	f.produce(oneBattle, oneBattle, `{"id": "x", "player": "ann", "attr": "battle", "time": "2020-01-01T00:00:00Z"}`)
	admin := kadm.NewClient(f.Client)
	if err := admin.CommitAllOffsets(t.Context(), f.topic, f.at(1)); err != nil { // as an older release leaves it
		t.Fatal(err)
	}
	server := serveCounting(t, url, f.flags...)
	awaitKafka(t, server, `"next":3`)
	server.WantProgress("ann", 1, 2)
	server.Stop()

	// The player's commits stand, the position was never saved, and the ids have expired.
	hot, err := redisstore.Open(t.Context(), redisstore.Options{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	defer hot.Close()
	if err := jsondoc.Delete(t.Context(), hot, "kafka/"+f.topic+"/0"); err != nil {
		t.Fatal(err)
	}
	db := redis.NewClient(&redis.Options{Addr: strings.TrimPrefix(url, "redis://")})
	defer db.Close()
	if deleted := db.Del(t.Context(), db.Keys(t.Context(), "qd:*:i:ann").Val()...); deleted.Val() != 1 {
		t.Fatal(deleted)
	}
	f.produce(oneBattle)
	server = server.Restart()
	awaitKafka(t, server, `"next":4`)
	server.WantProgress("ann", 1, 3)
	if metrics := server.Do(http.MethodGet, "/metrics", "").Body; !strings.Contains(metrics, `kafka_events_total{outcome="duplicate"} 2`) {
		t.Error("the two records were not read again")
	}
}

func TestKafkaIsReadFromTheStoresPositionAndStopsAtAGap(t *testing.T) {
	t.Parallel()
	f := newFeed(t)
	admin := kadm.NewClient(f.Client)
	f.produce(oneBattle)
	server := harness.Serve(t, append(f.flags, "--data", t.TempDir(), "--catalog", harness.File(t, "game.yaml", countingGame))...)
	awaitKafka(t, server, `"next":1`)
	server.Stop()

	f.produce(oneBattle, oneBattle)
	if err := admin.CommitAllOffsets(t.Context(), f.topic, f.at(3)); err != nil {
		t.Fatal(err)
	}
	server = server.Restart()
	awaitKafka(t, server, `"next":3`)
	server.WantProgress("ann", 1, 3)
	server.Stop()

	f.produce(oneBattle, oneBattle, oneBattle)
	if _, err := admin.DeleteRecords(t.Context(), f.at(5)); err != nil {
		t.Fatal(err)
	}
	server = server.Restart()
	awaitKafka(t, server, "offsets 3 to 4 were deleted")
	wantExit(t, 1, "questd kafka accept", "kafka", "status", "--http", server.HTTP)
	server.WantProgress("ann", 1, 3)
	wantExit(t, 0, "Accepted", "kafka", "accept", "--http", server.HTTP)
	awaitKafka(t, server, `"next":6`)
	server.WantProgress("ann", 1, 4)

	// A topic that is made again uses the same offsets for other records.
	if _, err := admin.DeleteTopic(t.Context(), f.topic); err != nil {
		t.Fatal(err)
	}
	if _, err := admin.CreateTopic(t.Context(), 1, -1, nil, f.topic); err != nil {
		t.Fatal(err)
	}
	f.Client.PurgeTopicsFromClient(f.topic)
	f.produce(oneBattle)
	awaitKafka(t, server, "the topic was replaced")
	wantExit(t, 0, "Accepted", "kafka", "accept", "--http", server.HTTP)
	awaitKafka(t, server, `"next":1}`)
	server.WantProgress("ann", 1, 5)
}

func TestEachServerBelongsToOneStore(t *testing.T) {
	t.Parallel()
	url, f := testenv.Redis(t).URL, newFeed(t)
	pairs := [][]string{f.flags, {"--mysql", testenv.MySQL(t).URL, "--history-topic", "off"}, {"--mongo", testenv.Mongo(t).URL}}
	under := func(prefix string) []string { return []string{"--redis", url, "--redis-prefix", prefix} }
	serve := func(prefix string) *harness.Server {
		return serveCounting(t, url, slices.Concat(append(pairs, []string{"--redis-prefix", prefix})...)...)
	}
	refused := func(prefix string) (owner string) {
		for _, pair := range pairs {
			flags := slices.Concat(under(prefix), pair, []string{"--data", t.TempDir(), "--http", "127.0.0.1:0", "--tcp", "127.0.0.1:0"})
			printed := wantExit(t, 1, "questd store take-over", append([]string{"serve"}, flags...)...)
			wantExit(t, 1, "questd store take-over", append([]string{"doctor"}, flags...)...)
			owner = regexp.MustCompile(`take-over (\w+)`).FindStringSubmatch(printed)[1]
		}
		return owner
	}
	f.produce(oneBattle)
	first := serve("first")
	awaitKafka(t, first, `"next":1`)
	sinkAnn(t, first)
	refused("other")
	first.Stop()

	file := filepath.Join(t.TempDir(), "game.jsonl.gz")
	wantExit(t, 0, "", slices.Concat([]string{"store", "export", file}, under("first"), pairs[2])...)
	wantExit(t, 0, "", append([]string{"store", "import", file}, under("heir")...)...)
	f.produce(oneBattle)
	heir := serve("heir")
	awaitKafka(t, heir, `"next":2`)
	sinkAnn(t, heir)
	heir.WantProgress("ann", 1, 2)
	wantExit(t, 0, "", "cold", "verify", "--http", heir.HTTP)
	heir.Stop()
	owner := refused("first")

	wantExit(t, 0, "", append([]string{"store", "take-over", owner}, under("other")...)...)
	other := serve("other")
	other.Do(http.MethodGet, "/readyz", "").Want(http.StatusServiceUnavailable)
	wantExit(t, 0, "", "cold", "rebuild", "--adopt", "--http", other.HTTP)
	other.Do(http.MethodGet, "/readyz", "").Want(http.StatusOK)
	awaitKafka(t, other, `"next":2`)
	other.WantProgress("ann", 1, 2)
}

func TestMongoFromAnOlderBackupIsRefused(t *testing.T) {
	t.Parallel()
	url, cold := testenv.Redis(t).URL, testenv.Mongo(t)
	server := serveCounting(t, url, "--mongo", cold.URL)
	server.Send(oneBattle)
	sinkAnn(t, server)
	restore := cold.CopyFiles()
	awaitThaw(t, server)
	server.Send(oneBattle)
	sinkAnn(t, server)
	restore()

	server.Do(http.MethodGet, "/v1/players/ann/quests", "").Want(http.StatusServiceUnavailable)
	awaitHalt(t, server, "MongoDB is behind Redis")
	wantExit(t, 1, "MongoDB is behind Redis", "cold", "verify", "--http", server.HTTP)
	wantExit(t, 1, "MongoDB is behind Redis", "doctor", "--redis", url, "--mongo", cold.URL)
	acceptStore(t, url, server)
	server.WantProgress("ann", 1, 1)
	wantExit(t, 0, "", "cold", "verify", "--http", server.HTTP)
}

func awaitThaw(t *testing.T, server *harness.Server) {
	t.Helper()
	testenv.Eventually(t, "ann to thaw", func() bool {
		return server.Do(http.MethodGet, "/v1/players/ann/quests", "").Status == http.StatusOK
	})
}

func TestMongoLosesItsPrimaryAndNoPlayer(t *testing.T) {
	t.Parallel()
	url, members := testenv.MongoSet(t)
	server := serveCounting(t, testenv.Redis(t).URL, "--mongo", url)
	for round := range int64(3) {
		server.Send(oneBattle)
		sinkAnn(t, server)
		if round == 1 {
			members[0].Kill()
		}
		awaitThaw(t, server)
		server.WantProgress("ann", 1, round+1)
	}
	server.Do(http.MethodGet, "/readyz", "").Want(http.StatusOK)
	wantExit(t, 0, "", "cold", "verify", "--http", server.HTTP)
}
