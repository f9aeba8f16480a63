package coldsink_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/questd/questd/coldsink"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/internal/test/testenv"
)

func TestOnRealServers(t *testing.T) {
	s := servers{testenv.Redis(t), testenv.Mongo(t)}
	// Each group runs at once, and the groups in turn, which keeps the load within what timeouts allow.
	for _, group := range []map[string]func(*testing.T, servers){{
		"there and back":             thereAndBack,
		"a deleted field":            aDeletedFieldStaysGone,
		"the switch":                 theSwitch,
		"who stays":                  whoStays,
		"ids and timers":             idsAndTimers,
		"a publish re-arms the sunk": aPublishRearmsTheSunk,
		"shared bits":                sharedBits,
		"erase":                      eraseReachesTheArchive,
		"a lost bitmap":              aLostBitmap,
		"the probes":                 theProbes,
	}, {
		"damaged documents":      damagedDocuments,
		"strangers":              strangers,
		"the job":                theJob,
		"walk":                   walkListsEveryoneOnce,
		"format 1":               formatOne,
		"an erase stalls":        anEraseStallsAtEachStep,
		"a new player":           aNewPlayerNeverReplacesASunkOne,
		"a sink stalls":          aSinkStallsAtEachStep,
		"routes and the command": routesAndCommands,
	}, {
		"a thaw stalls":     aThawStallsAtEachStep,
		"sinks race events": sinksRaceEvents,
		"a Redis Cluster":   onACluster,
		"a full Redis":      aFullRedis,
	}, {
		"questd is killed": questdIsKilledAtEachStep,
		"MongoDB is cut":   mongoIsCutAtEachStep,
		"progress bars":    progressBars,
	}, {
		"MongoDB is killed": mongoIsKilled,
	}} {
		cases := map[string]func(*testing.T){}
		for name, test := range group {
			cases[name] = func(t *testing.T) { test(t, s) }
		}
		together(t, cases)
	}
}

// A thaw leaves the document, which still has the field.
func aDeletedFieldStaysGone(t *testing.T, s servers) {
	n := s.world(t).node()
	n.send("wolf", "p")
	for _, value := range []string{"kept", ""} {
		read := &store.Read{Player: "p", Partition: store.PartitionOf("p", partitions)}
		n.store.Load(t.Context(), []*store.Read{read})
		write := &store.Write{
			Player: "p", Partition: read.Partition, Fence: store.Unchanged, OldRev: read.Rev, Rev: read.Rev + 1,
			Fields: []store.Field{{Name: "x", Value: []byte(value)}},
		}
		n.store.Commit(t.Context(), "token-"+value, n.nowMs.Load(), []*store.Write{write})
		equal(t, "the write", write.Result, store.Committed)
		n.pass(2 * day)
		equal(t, "sunk", n.sink(day).Sunk, 1)
		n.send("wolf", "p")
		got, found := n.stored("p")["x"]
		equal(t, "the field after a thaw", []any{got, found}, []any{value, value != ""})
	}
}

var oddIDs = []string{
	"0", "7", "007", "999999999999999", "18446744073709551615", "a/b", "{a}", "a%2Fb", "a", "A", "a ", "$gt", "pairing", "玩家", "3f2b8c1e-9d4a-4c7e-8b1f-2a6d5e9c0b7a",
	strings.Repeat("x", 128), "a\x00b",
}

func thereAndBack(t *testing.T, s servers) {
	n := s.world(t).node()
	before := map[string]map[string]string{}
	for i, player := range oddIDs {
		n.send("wolf", slices.Repeat([]string{player}, i+1)...)
		before[player] = n.stored(player)
	}
	equal(t, "queries for new players", n.steps.count("get"), 0)
	n.pass(8 * day)
	equal(t, "sunk", n.sink(7*day).Sunk, int64(len(oddIDs)))
	equal(t, "hashes", len(n.keys("*:p:*"))+len(n.keys("*:activity")), 0)
	for _, bitmap := range n.keys("*:sunk") {
		if bytes := n.rawRedis().MemoryUsage(t.Context(), bitmap).Val(); bytes > 1000 {
			t.Errorf("%s takes %d bytes, so an id has allocated by its value", bitmap, bytes)
		}
	}
	equal(t, "problems", n.problems(), map[string]string{})
	for i, player := range oddIDs {
		equal(t, "the copy of "+player, n.stored(player), before[player])
		n.wantTier("cold", player)
		n.wantWolves(int64(i+1), player)
		n.wantTier("hot", player)
		equal(t, "the thawed "+player, n.stored(player), before[player])
	}
	equal(t, "sunk just after a touch", n.sink(7*day).Sunk, 0)
	status := n.status()
	equal(t, "hot and sunk", [2]int64{status.Hot, status.Sunk}, [2]int64{int64(len(oddIDs)), 0})
}

func theSwitch(t *testing.T, s servers) {
	n := s.world(t).node()
	n.send("wolf", "1", "a")
	n.set("cold_sink", switches.Off)
	equal(t, "copied while off", n.sink(0).Copied+int64(n.steps.count("put")), 0)

	n.set("cold_sink", switches.Shadow)
	for range 2 {
		if report := n.sink(0); report.Sunk != 0 || report.Copied != 2 || report.Bytes < 100 {
			t.Fatalf("shadow mode reported %+v", report)
		}
	}
	n.wantTier("hot", "1", "a")
	equal(t, "comparisons", n.board.List()[0].Compared, 2)

	n.send("wolf", "1", "a") // the shadow copies are stale now
	n.set("cold_sink", switches.On)
	equal(t, "sunk", n.sink(0).Sunk, 2)
	_, err := n.ThawAll(t.Context(), "", forever)
	equal(t, "thawing all while on", fault.From(err).Code, fault.WrongState)
	n.set("cold_sink", switches.Off)
	report, err := n.ThawAll(t.Context(), "", forever)
	must(t, err)
	equal(t, "thawed", report.Thawed, 2)
	n.node(noMongo).wantWolves(2, "1", "a")
}

func whoStays(t *testing.T, s servers) {
	n := s.world(t).node(func(o *coldsink.Options) {
		o.Online = func(_ context.Context, players []string) (online []bool, _ error) {
			for _, player := range players {
				online = append(online, player == "online")
			}
			return online, nil
		}
	})
	n.send("wolf", "idle", "online", "recent", "huge")
	n.send("pay", "owed")
	must(t, n.rawRedis().HSet(t.Context(), n.keys("*:p:huge")[0], "x", strings.Repeat("x", 16<<20)).Err())
	n.pass(50 * time.Minute)
	n.send("wolf", "recent") // in the same hour, so its activity is not written again
	n.pass(time.Minute)
	report := n.sink(10 * time.Minute)
	equal(t, "sunk, online, owed, failed", []int64{report.Sunk, report.Online, report.Owed, report.Failed}, []int64{1, 1, 1, 1})
	n.wantTier("hot", "online", "recent", "owed", "huge")
	n.erase("huge")

	n.steps.before("evict", func() {
		n.store.Lock(t.Context(), "rival", []*store.Lock{{Player: "recent", Partition: store.PartitionOf("recent", partitions)}})
	})
	report = n.sink(0)
	equal(t, "sunk and locked", []int64{report.Sunk, report.Locked}, []int64{0, 1})
}

func (n *node) wantPending(player string, want int) {
	n.t.Helper()
	must(n.t, n.engine.CatchUp(n.t.Context()))
	pending, err := n.store.Pending(n.t.Context(), player)
	must(n.t, err)
	equal(n.t, "the grants of "+player, len(pending), want)
}

func idsAndTimers(t *testing.T, s servers) {
	n := s.world(t).node()
	equal(t, "an event", n.push("1", "wolf", "once"), ending{outcome: call.Applied})
	n.send("light", "2")
	equal(t, "sunk", n.sink(0).Sunk, 2)
	equal(t, "its resend", n.push("1", "wolf", "once"), ending{outcome: call.Duplicate})
	n.wantWolves(1, "1")
	n.pass(29 * day)
	n.wantPending("2", 0)
	n.pass(2 * day)
	n.wantPending("2", 1)
}

func aPublishRearmsTheSunk(t *testing.T, s servers) {
	n := s.world(t).node()
	n.send("light", "1", "a")
	n.send("wolf", "2")
	n.pass(8 * day)
	equal(t, "sunk", n.sink(7*day).Sunk, 3)
	n.publish(strings.Replace(game, "30d", "10d", 1))
	n.wantPending("1", 0)
	n.wantTier("cold", "1", "a", "2")
	n.pass(3 * day)
	n.wantPending("1", 1)
	n.wantPending("a", 1)
	n.wantTier("cold", "2")
}

func sharedBits(t *testing.T, s servers) {
	n := s.world(t).node()
	const sunk, other = "p352410", "p742606" // the same partition, page and bits, which also pins how ids are hashed
	n.send("wolf", sunk)
	n.sink(0)
	queries := n.steps.count("get")
	n.wantWolves(0, other, other)
	equal(t, "needless queries", n.steps.count("get")-queries, 1)
	n.send("wolf", other, other)
	n.sink(0) // which must end what was remembered of its absence
	n.wantWolves(2, other)
	n.eraseInBoth(other)
	n.wantWolves(0, other)
	n.wantWolves(1, sunk)
}

func eraseReachesTheArchive(t *testing.T, s servers) {
	n := s.world(t).node()
	sunk, back := []string{"1", "sunk one"}, []string{"2", "back one"}
	all := slices.Concat(sunk, back)
	n.send("wolf", all...)
	n.sink(0)
	n.wantWolves(1, back...)
	exported, err := n.Export(t.Context(), "1")
	if err != nil || !json.Valid(exported) || !strings.Contains(string(exported), `"revision"`) {
		t.Fatalf("the export is %s, %v", exported, err)
	}
	n.erase(sunk...)
	n.node(noMongo).erase(back...)
	n.wantTier("none", all...)
	n.wantWolves(0, all...)
	equal(t, "erasures", n.status().Erasures, 4)

	n.run()
	testenv.Eventually(t, "the job finishes the erases", func() bool { return n.status().Erasures == 0 })
	named, err := n.documents().CountDocuments(t.Context(), bson.M{"$or": bson.A{bson.M{"player": bson.M{"$exists": true}}, bson.M{"fields": bson.M{"$exists": true}}}})
	must(t, err)
	equal(t, "documents that say anything of a player, and sunk players", [2]int64{named, n.status().Sunk}, [2]int64{})
	n.wantWolves(0, all...)
	n.pass(time.Second)
	n.send("wolf", slices.Concat(all, all)...)
	equal(t, "sunk after a fresh start", n.sink(0).Sunk, 4)
	n.wantWolves(2, all...)
}

func aLostBitmap(t *testing.T, s servers) {
	n := s.world(t).node()
	n.send("wolf", oddIDs...)
	n.sink(0)
	n.send("wolf", "hot")
	without := n.node(noMongo)
	without.wantUnavailable("--mongo", "7", "a")
	without.wantWolves(0, "new")

	n.loseBitmaps()
	n.wantUnavailable("questd cold rebuild", "7", "a", "new", "8")
	n.node().wantUnavailable("questd cold rebuild", "7", "new")
	n.node(noMongo).wantUnavailable("--mongo", "7", "new")
	n.wantWolves(1, "hot")
	equal(t, "lost, and problems", [2]int{n.status().LostBitmaps, len(n.problems())}, [2]int{partitions, len(oddIDs)})
	if _, err := n.Sink(t.Context(), new(time.Duration(0)), "", forever); err == nil {
		t.Fatal("sank without a bitmap")
	}

	n.steps.before("seal", n.loseBitmaps)
	_, err := n.Rebuild(t.Context(), false, "", forever)
	equal(t, "a rebuild that lost its bits", fault.From(err).Code, fault.WrongState)
	calls := 0
	for cursor := ""; calls == 0 || cursor != ""; calls++ {
		report, err := n.Rebuild(t.Context(), false, cursor, time.Time{})
		must(t, err)
		cursor = report.Next
	}
	equal(t, "calls, and sunk", [2]int{calls, int(n.status().Sunk)}, [2]int{partitions, len(oddIDs)})
	n.wantWolves(1, oddIDs...)
	n.wantWolves(0, "new", "8")
}

func damagedDocuments(t *testing.T, s servers) {
	n := s.world(t).node()
	n.send("wolf", "1", "2", "3", "4", "5")
	n.sink(0)
	docs := n.documents()
	for player, change := range map[string]bson.M{"1": {"fields.0.v": []byte("{}")}, "2": {"format": 99}, "3": {"fields": "text"}} {
		_, err := docs.UpdateOne(t.Context(), bson.M{"player": player}, bson.M{"$set": change})
		must(t, err)
	}
	_, err := docs.DeleteOne(t.Context(), bson.M{"player": "4"})
	must(t, err)
	equal(t, "players with problems", slices.Sorted(maps.Keys(n.problems())), []string{"1", "2", "3", "4"})
	for player, cause := range map[string]string{"1": "checksum", "2": "format 99", "3": "damaged", "4": "no document"} {
		n.wantUnavailable(cause, player)
		n.eraseInBoth(player)
		n.wantWolves(0, player)
	}
	equal(t, "problems", n.problems(), map[string]string{})
	n.wantWolves(1, "5")

	// A copy that is spoilt on its way is not trusted.
	n.steps.before("get", func() {
		_, err := docs.UpdateOne(t.Context(), bson.M{"player": "5"}, bson.M{"$pop": bson.M{"fields": 1}})
		must(t, err)
	})
	equal(t, "failed", n.sink(0).Failed, 1)
	n.wantTier("hot", "5")
}

func strangers(t *testing.T, s servers) {
	w := s.world(t)
	n := w.node()
	n.send("wolf", "1", "a")
	n.sink(0)

	wrong := *w
	wrong.database += "-wrong"
	astray := wrong.node()
	astray.wantUnavailable("not the one", "1", "a")
	astray.wantWolves(0, "new")

	emptied := *w // Redis has lost everything
	emptied.prefix += "-new"
	heir := emptied.node()
	heir.wantUnavailable("belongs to the store", "1", "a", "new")
	emptied.node(noMongo).wantWolves(0, "new") // a wrong URL on one node must not stop the others
	_, err := heir.Rebuild(t.Context(), false, "", forever)
	equal(t, "a rebuild from a stranger", fault.From(err).Code, fault.WrongState)
	_, err = heir.Rebuild(t.Context(), true, "", forever)
	must(t, err)
	heir.wantWolves(1, "1", "a")
	heir.wantWolves(0, "new")
	n.wantUnavailable("no longer the one", "1", "a")
}

func theJob(t *testing.T, s servers) {
	var hours coldsink.Hours
	must(t, hours.UnmarshalText([]byte("23:00-03:00 Asia/Tokyo")))
	w := s.world(t)
	slowly := func(o *coldsink.Options) { o.Hours, o.Rate = hours, 4 }
	first, second := w.node(slowly), w.node(slowly)
	var players []string
	for i := range 12 {
		players = append(players, strconv.Itoa(i))
	}
	first.send("wolf", players...)
	// In shadow mode nobody leaves, so only the stored place keeps a player from being counted twice.
	first.set("cold_sink", switches.Shadow)
	must(t, second.board.Refresh(t.Context()))
	w.pass(8*day + 5*time.Hour)
	first.send("wolf", "recent")
	first.steps.before("put", func() { w.pass(4 * time.Hour) }) // the hours end
	stop := first.run()
	testenv.Eventually(t, "a page is done", func() bool { return first.status().Running != nil })
	stop()
	equal(t, "copied before the hours ended", first.status().Running.Copied, 3)

	w.pass(20 * time.Hour)
	second.run()
	testenv.Eventually(t, "another node ends the pass", func() bool { return second.status().Last != nil })
	equal(t, "copied", second.status().Last.Copied, 12)
	equal(t, "pages of the second node", second.steps.count("snapshot"), 3)

	second.set("cold_sink", switches.On)
	w.pass(time.Hour)
	testenv.Eventually(t, "the next pass sinks them", func() bool { return second.status().Sunk == 12 })
	second.wantTier("hot", "recent")
}

func walkListsEveryoneOnce(t *testing.T, s servers) {
	n := s.world(t).node()
	n.send("wolf", append(slices.Clone(oddIDs), "erased")...)
	n.sink(0)
	n.erase("erased")
	n.send("wolf", "7", "a", "never sunk")
	var listed []string
	for partition := range partitions {
		for cursor, more := "", true; more; more = cursor != "" {
			page, next, err := n.Walk(t.Context(), partition, cursor, 2)
			must(t, err)
			listed, cursor = append(listed, page...), next
			n.wantWolves(1, "A") // a thaw during the walk
		}
	}
	equal(t, "listed", slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(append(slices.Clone(oddIDs), "never sunk"))))
}

func onACluster(t *testing.T, s servers) {
	w := s.world(t)
	w.redisURL = testenv.RedisCluster(t, 2).URL
	n := w.node()
	n.send("wolf", oddIDs...)
	equal(t, "sunk", n.sink(0).Sunk, int64(len(oddIDs)))
	n.eraseInBoth("0")
	_, err := n.Rebuild(t.Context(), false, "", forever)
	must(t, err)
	equal(t, "problems", n.problems(), map[string]string{})
	n.wantWolves(0, "0")
	n.wantWolves(1, oddIDs[1:]...)
}

func aFullRedis(t *testing.T, s servers) {
	s.redis = testenv.Redis(t)
	n := s.world(t).node()
	n.send("wolf", "1")
	must(t, n.rawRedis().ConfigSet(t.Context(), "maxmemory", "1").Err())
	equal(t, "sunk", n.sink(0).Sunk, 1)
	n.wantUnavailable("OOM", "1")
	equal(t, "hashes and locks", len(n.keys("*:[pl]:*")), 0)
	must(t, n.rawRedis().ConfigSet(t.Context(), "maxmemory", "0").Err())
	n.wantWolves(1, "1")
}
