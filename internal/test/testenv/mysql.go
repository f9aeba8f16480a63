package testenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cespare/xxhash/v2"
)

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
		"--no-defaults", "--skip-log-bin", "--performance-schema=OFF",
		"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=OFF", "--innodb-flush-method=nosync",
		"--innodb-use-native-aio=OFF", "--innodb-buffer-pool-size=32M",
	}
	if os.Geteuid() == 0 {
		settings = append(settings, "--user=root")
	}
	initialize := slices.Concat([]string{s.program}, settings, []string{mysqlLog, "--initialize-insecure"})
	own := []string{mysqlLog, "--mysqlx=OFF"}
	printed, _ := exec.Command(s.program, "--version").Output() // a failure shows below
	version := string(printed)
	if strings.Contains(version, "MariaDB") {
		own = []string{"--innodb-log-file-size=8M"}
		program, _, _ := strings.Cut(version, " ") // its real path, also behind a wrapper
		install := []string{"--skip-name-resolve", "--basedir=" + filepath.Dir(filepath.Dir(program))}
		initialize = slices.Concat([]string{Program(t, "mariadb-install-db")}, settings, own, install)
	}
	empty, err := emptyMySQLData(version, initialize)
	if err != nil {
		t.Fatalf("initialize MySQL: %v", err)
	}
	data := filepath.Join(s.dir, "data")
	if err := os.CopyFS(data, os.DirFS(empty)); err != nil {
		t.Fatal(err)
	}
	setup := filepath.Join(s.dir, "setup.sql")
	if err := os.WriteFile(setup, []byte(mysqlSetup), 0o600); err != nil {
		t.Fatal(err)
	}
	s.listen(func(port string) []string {
		return slices.Concat(settings, own, []string{
			"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(s.dir, "mysql.sock"),
			"--datadir=" + data, "--skip-name-resolve", "--init-file=" + setup,
		})
	})
	s.URL = "questd@tcp(" + s.Addr + ")/questd"
	return s
}

// emptyMySQLData returns a data folder to copy. Making one takes seconds, so it is kept in the user's cache.
func emptyMySQLData(version string, initialize []string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	kept := filepath.Join(cache, "questd", fmt.Sprintf("mysql-%x", xxhash.Sum64String(fmt.Sprint(version, initialize))))
	if _, err := os.Stat(kept); err == nil {
		return kept, nil
	}
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return "", err
	}
	// Another package's tests may be making it too, so it gets its name in one step.
	fresh, err := os.MkdirTemp(filepath.Dir(kept), "mysql-unfinished-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(fresh)
	command := exec.Command(initialize[0], append(initialize[1:], "--datadir="+fresh)...)
	if printed, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, printed)
	}
	// Without this file each copy makes an id of its own. MariaDB has none.
	if err := os.RemoveAll(filepath.Join(fresh, "auto.cnf")); err != nil {
		return "", err
	}
	if err := os.Rename(fresh, kept); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return kept, nil
}
