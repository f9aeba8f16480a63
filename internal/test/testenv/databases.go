package testenv

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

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

const mysqlLog = "--innodb-redo-log-capacity=8M"

const mysqlSetup = `CREATE DATABASE IF NOT EXISTS questd;
CREATE USER IF NOT EXISTS 'questd'@'127.0.0.1';
GRANT ALL ON *.* TO 'questd'@'127.0.0.1';
`

// MySQL starts a MySQL, or a MariaDB if that is the mysqld on PATH, with an empty database, questd.
// Commits survive Kill.
func MySQL(t testing.TB) *Server {
	t.Helper()
	s := newServer(t, "mysqld", "ready for connections")
	settings := []string{
		"--no-defaults", "--datadir=" + filepath.Join(s.dir, "data"), "--skip-log-bin", "--performance-schema=OFF",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync",
		"--innodb-use-native-aio=OFF", "--innodb-buffer-pool-size=32M",
	}
	if os.Geteuid() == 0 {
		settings = append(settings, "--user=root")
	}
	initialize := exec.Command(s.program, slices.Concat(settings, []string{mysqlLog, "--initialize-insecure"})...)
	own := []string{mysqlLog, "--mysqlx=OFF"}
	version, _ := exec.Command(s.program, "--version").Output() // a failure shows below
	if bytes.Contains(version, []byte("MariaDB")) {
		own = []string{"--innodb-log-file-size=8M"}
		program, _, _ := strings.Cut(string(version), " ") // its real path, also behind a wrapper
		install := []string{"--skip-name-resolve", "--basedir=" + filepath.Dir(filepath.Dir(program))}
		initialize = exec.Command(Program(t, "mariadb-install-db"), slices.Concat(settings, own, install)...)
	}
	if printed, err := initialize.CombinedOutput(); err != nil {
		t.Fatalf("initialize MySQL: %v\n%s", err, printed)
	}
	setup := filepath.Join(s.dir, "setup.sql")
	if err := os.WriteFile(setup, []byte(mysqlSetup), 0o600); err != nil {
		t.Fatal(err)
	}
	s.listen(func(port string) []string {
		return slices.Concat(settings, own, []string{
			"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(s.dir, "mysql.sock"),
			"--skip-name-resolve", "--init-file=" + setup,
		})
	})
	s.URL = "questd@tcp(" + s.Addr + ")/questd"
	return s
}
