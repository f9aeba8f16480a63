package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// MongoTLS starts a MongoDB that speaks only TLS. Its URL trusts the certificate.
func MongoTLS(t testing.TB, certificate Certificate) *Server {
	t.Helper()
	s := newServer(t, "mongod", "Waiting for connections")
	var both []byte
	for _, path := range []string{certificate.CertFile, certificate.KeyFile} {
		pem, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		both = append(both, pem...)
	}
	pair := filepath.Join(s.dir, "pair.pem")
	if err := os.WriteFile(pair, both, 0o600); err != nil {
		t.Fatal(err)
	}
	s.listen(func(port string) []string {
		return []string{
			"--bind_ip", "127.0.0.1", "--port", port, "--dbpath", s.dir, "--nounixsocket", "--wiredTigerCacheSizeGB", "0.25",
			"--tlsMode", "requireTLS", "--tlsCertificateKeyFile", pair, "--tlsCAFile", certificate.CertFile,
			"--tlsAllowConnectionsWithoutCertificates",
		}
	})
	s.URL = "mongodb://" + s.Addr + "/questd?tls=true&tlsCAFile=" + certificate.CertFile
	return s
}
