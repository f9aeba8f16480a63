package formats

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/admin/upgrade"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/redisstore"
	"github.com/questd/questd/internal/test/testenv"
)

var add = flag.Bool("add", false, "write the fixtures of a new format; those of a released one never change")

// released is the newest format that a release has stored. Each up to it has fixtures.
const released = 2

func fixture(format int, name string) string {
	return fmt.Sprintf("testdata/format-%d/%s", format, name)
}

func save(t *testing.T, name string, data []byte) {
	path := fixture(store.Format, name)
	if _, err := os.Stat(path); err == nil {
		t.Fatalf("%s exists", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
}

func raise(t *testing.T, s store.Store) {
	t.Helper()
	if err := upgrade.Raise(t.Context(), s, func() time.Time { return start }); err != nil {
		t.Fatal(err)
	}
}

// source is a way to come by a fixture's store.
type source struct {
	name     string
	expected string // the fixture that says what is seen of it
	// load makes the store, and returns what opens it.
	load func(t *testing.T, format int) (open func() store.Store)
}

var (
	embedded  = source{"embedded", "embedded.txt", loadEmbedded}
	oneRedis  = source{"redis", "redis.txt", loadRedis}
	inCluster = source{"cluster", "redis.txt", loadCluster}
)

func TestReleasedStoresOpen(t *testing.T) {
	if *add {
		addEmbedded(t)
		addRedis(t)
	}
	for format := 1; format <= released; format++ {
		for _, from := range []source{embedded, oneRedis, inCluster} {
			t.Run(fmt.Sprint(from.name, " ", format), func(t *testing.T) {
				s, path := from.load(t, format)(), fixture(format, from.expected)
				raise(t, s)
				if diff := udiff.Unified(path, "now", string(must(os.ReadFile(path))), newGame(t, s).look()); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func openEmbedded(t *testing.T, dir string) store.Store {
	s := must(filestore.Open(t.Context(), filestore.Options{Dir: dir, Partitions: partitions}))
	t.Cleanup(func() { s.Close() })
	return s
}

func addEmbedded(t *testing.T) {
	dir := t.TempDir()
	s := openEmbedded(t, dir)
	newGame(t, s).play()
	s.Close()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(must(os.ReadFile(filepath.Join(dir, "questd.db")))))
	packer.Close()
	save(t, "questd.db.gz", packed.Bytes())
	save(t, "embedded.txt", []byte(newGame(t, openEmbedded(t, dir)).look()))
}

func loadEmbedded(t *testing.T, format int) func() store.Store {
	dir, file := t.TempDir(), must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(fixture(format, "questd.db.gz"))))))
	if err := os.WriteFile(filepath.Join(dir, "questd.db"), must(io.ReadAll(file)), 0o600); err != nil {
		t.Fatal(err)
	}
	// The store frees ids by the real clock, on which the fixture's have long since run out.
	db := must(sql.Open("sqlite", filepath.Join(dir, "questd.db")))
	defer db.Close()
	for _, table := range []string{"ids", "answers"} {
		must(db.Exec("UPDATE "+table+" SET drop_ms = ?", time.Now().Add(time.Hour).UnixMilli()))
	}
	return func() store.Store { return openEmbedded(t, dir) }
}

func openRedis(t *testing.T, url string) store.Store {
	s := must(redisstore.Open(t.Context(), redisstore.Options{URL: url, Partitions: partitions, Log: quiet}))
	t.Cleanup(func() { s.Close() })
	return s
}

// dump writes Redis's content as commands, one a line, since an RDB file would not load in an older Redis.
func dump(t *testing.T, db *redis.Client) []byte {
	var text bytes.Buffer
	line := func(words ...string) {
		for i := range words {
			words[i] = strconv.Quote(words[i])
		}
		text.WriteString(strings.Join(words, "\t") + "\n")
	}
	ctx := t.Context()
	for _, key := range slices.Sorted(slices.Values(must(db.Keys(ctx, "*").Result()))) {
		switch kind := db.Type(ctx, key).Val(); kind {
		case "string":
			line("set", key, db.Get(ctx, key).Val())
		case "hash":
			line(append([]string{"hset", key}, must(db.Do(ctx, "eval", "return redis.call('hgetall', KEYS[1])", 1, key).StringSlice())...)...)
		case "zset":
			words := []string{"zadd", key}
			for _, z := range db.ZRangeWithScores(ctx, key, 0, -1).Val() {
				words = append(words, strconv.FormatFloat(z.Score, 'f', -1, 64), fmt.Sprint(z.Member))
			}
			line(words...)
		case "stream":
			line("xadd", key, "maxlen", "0", "0-1", "l", "")
			entries := db.XRange(ctx, key, "-", "+").Val()
			if len(entries) > 0 {
				line("del", key)
			}
			for _, entry := range entries {
				line("xadd", key, entry.ID, "l", fmt.Sprint(entry.Values["l"]))
			}
			line("xsetid", key, db.XInfoStream(ctx, key).Val().LastGeneratedID)
		default:
			t.Fatalf("%s is a %s", key, kind)
		}
	}
	return text.Bytes()
}

func addRedis(t *testing.T) {
	server := testenv.Redis(t)
	newGame(t, openRedis(t, server.URL)).play()
	save(t, "redis.commands", dump(t, server.Admin()))
	save(t, "redis.txt", []byte(newGame(t, openRedis(t, server.URL)).look()))
}

func replay(t *testing.T, format int, db redis.UniversalClient) {
	for line := range strings.Lines(string(must(os.ReadFile(fixture(format, "redis.commands"))))) {
		var command []any
		for word := range strings.SplitSeq(strings.TrimSpace(line), "\t") {
			command = append(command, must(strconv.Unquote(word)))
		}
		must(db.Do(t.Context(), command...).Result())
	}
}

func loadRedis(t *testing.T, format int) func() store.Store {
	server := testenv.Redis(t)
	replay(t, format, server.Admin())
	return func() store.Store { return openRedis(t, server.URL) }
}

func loadCluster(t *testing.T, format int) func() store.Store {
	cluster := testenv.RedisCluster(t, 2)
	db := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{cluster.Masters[0].Addr}})
	defer db.Close()
	replay(t, format, db)
	return func() store.Store { return openRedis(t, cluster.URL) }
}
