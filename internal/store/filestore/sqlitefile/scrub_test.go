package sqlitefile

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoDeletedRowStaysInTheBytes(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "test.db")
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	conn, err := db.Conn(ctx)
	check(t, err)
	defer conn.Close()
	exec := func(statement string, args ...any) {
		t.Helper()
		_, err := conn.ExecContext(ctx, statement, args...)
		check(t, err)
	}
	exec(`PRAGMA journal_mode=WAL; CREATE TABLE rows (id TEXT PRIMARY KEY, body TEXT) WITHOUT ROWID`)
	exec(`INSERT INTO rows VALUES ('old', ?)`, strings.Repeat("gone-", 200_000))
	exec(`DELETE FROM rows; PRAGMA secure_delete=ON`)
	check(t, Adopt(ctx, conn))

	// Rows in random order and of many sizes make pages split, merge and overflow.
	const rows = 3000
	random := rand.New(rand.NewPCG(1, 2))
	exec(`BEGIN`)
	for i := range rows {
		id := fmt.Sprintf("%08x-%s-", random.Uint32(), []string{"kept", "gone"}[i%2])
		exec(`INSERT INTO rows VALUES (?, ?)`, id, strings.Repeat(id, 1+random.IntN(8)+400*(i%97/96)))
	}
	exec(`COMMIT; DELETE FROM rows WHERE id LIKE '%gone%'`)
	holdsDeleted := func(name string) bool {
		data, err := os.ReadFile(name)
		check(t, err)
		return bytes.Contains(data, []byte("gone-"))
	}
	check(t, emptyLog(conn))
	if !holdsDeleted(path) {
		t.Fatal("secure_delete and a checkpoint left nothing, so these rows do not test the sweep")
	}

	lend := func(_ context.Context, use func(*sql.Conn) error) error { return use(conn) }
	check(t, (&Scrubber{Read: lend, Write: lend}).Scrub(ctx))
	if holdsDeleted(path) || holdsDeleted(path+"-wal") {
		t.Error("a deleted row is still in the file or its log")
	}
	var verdict string
	var kept int
	row := conn.QueryRowContext(ctx, `SELECT *, (SELECT count(*) FROM rows WHERE replace(body, id, '') = '')
		FROM pragma_integrity_check`)
	check(t, row.Scan(&verdict, &kept))
	if verdict != "ok" || kept != rows/2 {
		t.Errorf("the file is %q, with %d whole rows of %d", verdict, kept, rows/2)
	}
}

func TestFilesAreTheOwnersAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no modes")
	}
	dir := t.TempDir()
	for _, name := range []string{"old.db", "old.db-wal"} {
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
	}
	check(t, Create(filepath.Join(dir, "old.db")))
	check(t, Create(filepath.Join(dir, "new.db")))
	for _, name := range []string{"old.db", "old.db-wal", "new.db"} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", name, info.Mode())
		}
	}
}
