package mysqldb

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/questd/questd/internal/test/testenv"
)

func TestDSNForms(t *testing.T) {
	for dsn, want := range map[string]string{
		"u:p@tcp(db)/game":                             "u p db:3306 game",
		" u:p/a?b@c:d@tcp(db:1)/game?timeout=1s\n":     "u p/a?b@c:d db:1 game", //nolint:gocritic // as pasted, with spaces around it
		"u:a)/b?c/d@tcp(db:1)/game":                    "u a)/b?c/d db:1 game",
		"mysql://u:p%2F%40@db:1/game?timeout=1s":       "u p/@ db:1 game",
		"mysql://u@[::1]:1/game":                       "u  [::1]:1 game",
		"u@unix(/run/m.sock)/game?loc=Asia/Shanghai":   "u  /run/m.sock game",
		"u:p@tcp(db)/game?charset=gbk&parseTime=false": "u p db:3306 game",
	} {
		c, err := parse(dsn)
		if err != nil {
			t.Errorf("%q: %v", dsn, err)
		} else if got := strings.Join([]string{c.User, c.Passwd, c.Addr, c.DBName}, " "); got != want {
			t.Errorf("%q is %q, want %q", dsn, got, want)
		}
	}
}

func TestBadDSNsKeepThePassword(t *testing.T) {
	for _, dsn := range []string{
		"", "u:hunter2", "u:hunter2/game", "u:hunter2@db:3306/game", "u:hunter2@tcp(db)", "u:a/hunter2%@tcp(db)",
		"u:a/b?tls=hunter2@tcp(db)", "u:hunter2@tcp(db)/", "u:hunter2@tcp(db)/game?timeout=soon", "u:hunter2@tcp(db)/game?strict=true",
		"mysql://u:hunter2%@db/game", "mysql://u:1/hunter2@db/game", "mysql://u:1#hunter2@db/game", "postgres://u:hunter2@db/game",
		"u:hunter2@tcp(db)/game?tls-ca=/no/such.pem", "u:hunter2@tcp(db)/game?tls-cert=c.pem", "u:hunter2@tcp(db)/game?tls=false&tls-ca=ca.pem",
	} {
		if _, err := Open(Options{DSN: dsn}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", dsn, err)
		}
	}
}

func open(t *testing.T, dsn string) *DB {
	t.Helper()
	db, err := Open(Options{DSN: dsn})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func run(t *testing.T, db *DB, statement string, args ...any) {
	t.Helper()
	if _, err := db.ExecContext(t.Context(), statement, args...); err != nil {
		t.Fatal(err)
	}
}

// selfSigned writes a certificate for 127.0.0.1 that is its own CA, and its key.
func selfSigned(t *testing.T, certPath, keyPath string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "test"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, keyErr := x509.MarshalPKCS8PrivateKey(key)
	err = errors.Join(err, keyErr,
		os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600),
		os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600))
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnMySQL(t *testing.T) {
	server := testenv.MySQL(t)
	db := open(t, server.URL)
	steps := []string{`CREATE TABLE a (n INT)`, `INSERT INTO a VALUES (1)`, `ALTER TABLE a ADD m INT`}

	t.Run("nodes that start at once run each step once", func(t *testing.T) {
		var nodes sync.WaitGroup
		for range 6 {
			schema := open(t, server.URL).Schema("a", steps...)
			nodes.Go(func() {
				if err := schema.Ensure(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		nodes.Wait()
		var rows int
		if err := db.QueryRow(`SELECT COUNT(*) FROM a WHERE m IS NULL`).Scan(&rows); err != nil || rows != 1 {
			t.Fatal(rows, err)
		}
	})
	t.Run("a step that ran but was not recorded", func(t *testing.T) {
		run(t, db, `UPDATE questd_schema SET version = 2 WHERE name = 'a'`)
		if err := db.Schema("a", steps...).Ensure(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	t.Run("a newer schema is refused, and other sets are not", func(t *testing.T) {
		if err := db.Schema("a", steps[:2]...).Ensure(t.Context()); !errors.Is(err, ErrNewer) || !Misconfigured(err) {
			t.Fatal(err)
		}
		if err := db.Schema("b", `CREATE TABLE b (n INT)`).Ensure(t.Context()); err != nil {
			t.Fatal(err)
		}
	})
	t.Run("a wrong password", func(t *testing.T) {
		err := open(t, strings.Replace(server.URL, "@", ":hunter2@", 1)).Schema("a", steps...).Ensure(t.Context())
		if !Misconfigured(err) || strings.Contains(err.Error(), "hunter2") {
			t.Fatal(err)
		}
	})
	t.Run("a private CA", func(t *testing.T) {
		var data, name, cipher string
		if err := db.QueryRow(`SELECT @@datadir`).Scan(&data); err != nil {
			t.Fatal(err)
		}
		ca, key, stranger := filepath.Join(data, "own.pem"), filepath.Join(data, "own.key"), filepath.Join(t.TempDir(), "ca.pem")
		selfSigned(t, ca, key)
		selfSigned(t, stranger, stranger+".key")
		run(t, db, `SET GLOBAL ssl_ca = ?, GLOBAL ssl_cert = ?, GLOBAL ssl_key = ?`, ca, ca, key)
		run(t, db, `ALTER INSTANCE RELOAD TLS`)
		err := open(t, server.URL+"?tls-ca="+ca).QueryRow(`SHOW SESSION STATUS LIKE 'Ssl_cipher'`).Scan(&name, &cipher)
		if err != nil || cipher == "" {
			t.Fatal(cipher, err)
		}
		if err := open(t, server.URL+"?tls-ca="+stranger).Ping(); err == nil || !strings.Contains(err.Error(), "certificate") {
			t.Fatal(err)
		}
	})
	t.Run("an outage is not a wrong setting", func(t *testing.T) {
		server.Kill()
		if err := open(t, server.URL).Schema("a", steps...).Ensure(t.Context()); err == nil || Misconfigured(err) {
			t.Fatal(err)
		}
	})
}
