package redisstore

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/questd/questd/internal/connect/certs"
)

// errBadURL quotes neither the URL nor the parser, since either may show the password.
var errBadURL = errors.New(
	"the Redis URL is not like redis://[[user]:password@]host[:port][/db], rediss://…, unix://…, " +
		"redis+cluster://host:port,host:port or redis+sentinel://host:port,host:port/master-name[/db], " +
		"or has an unknown option; in a password, write / ? # % as %2F %3F %23 %25")

// topology is what follows the + in a URL's scheme.
type topology string

const (
	oneServer  topology = ""
	inCluster  topology = "cluster"
	bySentinel topology = "sentinel"
)

var defaultPorts = map[topology]string{inCluster: "6379", bySentinel: "26379"}

// location is all that a URL says.
type location struct {
	topology topology
	options  *redis.Options
	addrs    []string // of the cluster's seeds, or the sentinels

	master, sentinelUser, sentinelPassword string
}

// parseURL takes out what is questd's own, and leaves the rest to go-redis as the URL of one server.
func parseURL(text string) (*location, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	scheme, kind, _ := strings.Cut(strings.ToLower(scheme), "+")
	at := &location{topology: topology(kind)}
	// What stands before a bare # in a password would be taken for the address, and shown.
	if strings.Contains(text, "#") || at.topology != oneServer && (defaultPorts[at.topology] == "" || scheme == "unix") {
		return nil, errBadURL
	}
	if at.topology != oneServer {
		end := strings.IndexAny(rest+"/", "/?")
		start := strings.LastIndex(rest[:end], "@") + 1
		at.addrs = parseHosts(rest[start:end], defaultPorts[at.topology])
		if at.addrs == nil {
			return nil, errBadURL
		}
		rest = rest[:start] + at.addrs[0] + rest[end:]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil || at.topology != oneServer && strings.Contains(u.Path, "@") {
		return nil, errBadURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errBadURL
	}
	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	if at.topology == bySentinel {
		at.sentinelUser, at.sentinelPassword = take("sentinel_username"), take("sentinel_password")
		at.master, u.Path, _ = strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
		if at.master == "" {
			return nil, errors.New("the URL names no master: write redis+sentinel://host:port,host:port/master-name")
		}
		u.Path = "/" + u.Path
	}
	files := tlsFiles{
		ca: take("tls_ca"), cert: take("tls_cert"), key: take("tls_key"), serverName: take("tls_server_name"),
	}
	u.RawQuery = query.Encode()
	if at.options, err = redis.ParseURL(u.String()); err != nil {
		return nil, errBadURL
	}
	switch config := at.options.TLSConfig; {
	case at.topology == inCluster && at.options.DB != 0:
		return nil, errors.New("a Redis Cluster has only database 0; keep games apart with --redis-prefix")
	case config == nil && files != tlsFiles{}:
		return nil, errors.New("the URL has tls_ options, but does not begin with rediss")
	case config != nil:
		if at.topology != oneServer {
			config.ServerName = "" // each server is checked against its own address
		}
		return at, files.apply(config)
	}
	return at, nil
}

// parseHosts returns nil unless each of the list is a host with an optional port.
func parseHosts(list, defaultPort string) (addrs []string) {
	for addr := range strings.SplitSeq(list, ",") {
		addr = strings.TrimSpace(addr)
		if !strings.Contains(addr, ":") || strings.HasSuffix(addr, "]") {
			addr += ":" + defaultPort
		}
		host, port, err := net.SplitHostPort(addr)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" {
			return nil
		}
		addrs = append(addrs, addr)
	}
	return addrs
}

type tlsFiles struct{ ca, cert, key, serverName string }

func (f tlsFiles) apply(config *tls.Config) error {
	if f.serverName != "" {
		config.ServerName = f.serverName
	}
	if f.ca != "" {
		trust, err := certs.Trust(f.ca)
		if err != nil {
			return fmt.Errorf("tls_ca: %w", err)
		}
		config.RootCAs = trust.RootCAs
	}
	if f.cert != "" || f.key != "" {
		pair, err := certs.Load(f.cert, f.key)
		if err != nil {
			return fmt.Errorf("tls_cert and tls_key: %w", err)
		}
		pair.Present(config)
	}
	return nil
}
