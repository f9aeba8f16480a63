package testenv

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

func TestRedisKeepsItsDataThroughKillAndPause(t *testing.T) {
	server := Redis(t)
	db := redis.NewClient(&redis.Options{Addr: server.Addr, ContextTimeoutEnabled: true})
	defer db.Close()
	if err := db.Set(t.Context(), "k", "v", 0).Err(); err != nil {
		t.Fatal(err)
	}
	server.Kill()
	server.Start()
	server.Pause()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if db.Ping(ctx).Err() == nil {
		t.Error("a paused server answered")
	}
	server.Resume()
	if got, err := db.Get(t.Context(), "k").Result(); got != "v" {
		t.Errorf("got %q, %v; want v", got, err)
	}
}

func TestServersComeBackOnTheirPorts(t *testing.T) {
	mongo := func(t testing.TB) *Server { return Mongo(t) }
	for name, start := range map[string]func(testing.TB) *Server{"mongo": mongo, "mysql": MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			server.Kill()
			if conn, err := net.Dial("tcp", server.Addr); err == nil {
				conn.Close()
				t.Fatal("a killed server still listens")
			}
			server.Start()
			conn, err := net.Dial("tcp", server.Addr)
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			if name != "mysql" {
				return
			}
			const protocolVersion = 10 // an error packet, such as a refused host, has 255 here
			var greeting [5]byte
			if _, err := io.ReadFull(conn, greeting[:]); err != nil || greeting[4] != protocolVersion {
				t.Errorf("greeting %v, %v", greeting, err)
			}
		})
	}
}
