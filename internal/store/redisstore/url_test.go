package redisstore

import (
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/questd/questd/internal/test/testenv"
)

func TestURLsChooseTheTopology(t *testing.T) {
	for text, want := range map[string]string{
		"redis://:p%40ss@h:1/2":                                                  " [] :p@ss db2  : tls=false",
		"unix:///run/redis.sock?db=3":                                            " [] : db3  : tls=false",
		"redis+cluster://u:p,@w@a:1,b,[::1],[::2]:4":                             "cluster [a:1 b:6379 [::1]:6379 [::2]:4] u:p,@w db0  : tls=false",
		"rediss+cluster://a:1/?pool_size=4":                                      "cluster [a:1] : db0  : tls=true",
		"redis+sentinel://a,b:2/game":                                            "sentinel [a:26379 b:2] : db0 game : tls=false",
		"rediss+sentinel://:pw@a/game/3?sentinel_username=s&sentinel_password=t": "sentinel [a:26379] :pw db3 game s:t tls=true",
	} {
		at, err := parseURL(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		o := at.options
		if got := fmt.Sprintf("%s %v %s:%s db%d %s %s:%s tls=%v", at.topology, at.addrs, o.Username, o.Password, o.DB,
			at.master, at.sentinelUser, at.sentinelPassword, o.TLSConfig != nil); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"redis+ring://:secret@a":                    "is not like",
		"redis+cluster://:secret@a,,b":              "is not like",
		"redis+cluster://:secret/x@a":               "is not like",
		"redis+sentinel://secret:1/x@a/game":        "is not like",
		"redis+cluster://:secret@a?typo=1":          "unknown option",
		"redis+cluster://:secret@a/1":               "only database 0",
		"redis+sentinel://:secret@a":                "names no master",
		"redis://:secret@a?tls_ca=ca.pem":           "does not begin with rediss",
		"rediss://:secret@a?tls_ca=/no/such/ca.pem": "tls_ca",
	} {
		if _, err := parseURL(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q and no password", text, err, want)
		}
	}
}

func TestTLSWithAPrivateAuthority(t *testing.T) {
	cert, addr := testenv.NewCertificate(t), testenv.FreeAddr(t)
	_, port, _ := net.SplitHostPort(addr)
	testenv.RedisCluster(t, 1, "--tls-port", port, "--tls-cluster", "yes", "--tls-auth-clients", "yes",
		"--tls-cert-file", cert.CertFile, "--tls-key-file", cert.KeyFile, "--tls-ca-cert-file", cert.CertFile)
	trust := "?tls_ca=" + url.QueryEscape(cert.CertFile)
	identity := "&tls_cert=" + url.QueryEscape(cert.CertFile) + "&tls_key=" + url.QueryEscape(cert.KeyFile)
	for _, scheme := range []string{"rediss://", "rediss+cluster://"} {
		for options, works := range map[string]bool{"": false, trust: false, trust + identity: true, trust + identity + "&tls_server_name=other": false} {
			s, err := Open(t.Context(), Options{URL: scheme + addr + options, Log: slog.New(slog.DiscardHandler)})
			if (err == nil) != works {
				t.Errorf("%s with %q: %v", scheme, options, err)
			}
			if err == nil {
				_ = s.Close()
			}
		}
	}
}
