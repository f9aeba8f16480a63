package formats

import (
	"bytes"
	"compress/gzip"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/filestore"
	"github.com/questd/questd/internal/redisstore"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/testenv"
)

var add = flag.Bool("add", false, "write the fixtures of a new format; those of a released one never change")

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

func compare(t *testing.T, path string, s store.Store) {
	if diff := udiff.Unified(path, "now", string(must(os.ReadFile(path))), newGame(t, s).look()); diff != "" {
		t.Error(diff)
	}
}

func openEmbedded(t *testing.T, dir string) store.Store {
	s := must(filestore.Open(t.Context(), filestore.Options{Dir: dir, Partitions: partitions}))
	t.Cleanup(func() { s.Close() })
	return s
}

func TestEmbeddedStoresOpen(t *testing.T) {
	if dir := t.TempDir(); *add {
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
	for format := 1; format <= store.Format; format++ {
		dir, file := t.TempDir(), must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(fixture(format, "questd.db.gz"))))))
		if err := os.WriteFile(filepath.Join(dir, "questd.db"), must(io.ReadAll(file)), 0o600); err != nil {
			t.Fatal(err)
		}
		compare(t, fixture(format, "embedded.txt"), openEmbedded(t, dir))
	}
}

func openRedis(t *testing.T, server *testenv.Server) store.Store {
	s := must(redisstore.Open(t.Context(), redisstore.Options{URL: server.URL, Partitions: partitions, Log: quiet}))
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

func TestRedisStoresOpen(t *testing.T) {
	if *add {
		server := testenv.Redis(t)
		newGame(t, openRedis(t, server)).play()
		save(t, "redis.commands", dump(t, server.Admin()))
		save(t, "redis.txt", []byte(newGame(t, openRedis(t, server)).look()))
	}
	for format := 1; format <= store.Format; format++ {
		server := testenv.Redis(t)
		db := server.Admin()
		for line := range strings.Lines(string(must(os.ReadFile(fixture(format, "redis.commands"))))) {
			var command []any
			for word := range strings.SplitSeq(strings.TrimSpace(line), "\t") {
				command = append(command, must(strconv.Unquote(word)))
			}
			must(db.Do(t.Context(), command...).Result())
		}
		compare(t, fixture(format, "redis.txt"), openRedis(t, server))
	}
}
