package testenv

import "testing"

// Redis starts a Redis that questd accepts with no flag. args are further settings, such as "--maxmemory", "4mb".
func Redis(t testing.TB, args ...string) *Server {
	t.Helper()
	s := newServer(t, "redis-server", "Ready to accept connections")
	s.listen(func(port string) []string {
		return append([]string{
			"--bind", "127.0.0.1", "--port", port, "--dir", s.dir,
			"--save", "", "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0",
		}, args...)
	})
	s.URL = "redis://" + s.Addr
	return s
}

// Mongo starts a MongoDB. Journaled writes survive Kill.
func Mongo(t testing.TB, args ...string) *Server {
	t.Helper()
	s := newServer(t, "mongod", "Waiting for connections")
	s.listen(func(port string) []string {
		return append([]string{
			"--bind_ip", "127.0.0.1", "--port", port, "--dbpath", s.dir, "--nounixsocket",
			"--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false",
		}, args...)
	})
	s.URL = "mongodb://" + s.Addr + "/questd"
	return s
}
