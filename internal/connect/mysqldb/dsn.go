package mysqldb

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// errShape quotes nothing: in a DSN that is out of shape, any part may be the password.
var errShape = errors.New(
	"the DSN must look like user:password@tcp(host:3306)/database or mysql://user:password@host:3306/database")

func parse(dsn string) (*mysql.Config, error) {
	var user *url.Userinfo
	dsn = strings.TrimSpace(dsn)
	if strings.HasPrefix(dsn, "mysql://") {
		u, err := url.Parse(dsn)
		if err != nil || u.Host == "" || u.Fragment != "" || strings.Contains(u.Path+u.RawQuery, "@") {
			return nil, fmt.Errorf("%w; in a URL, percent-encode the password", errShape)
		}
		user, dsn = u.User, "tcp("+u.Host+")"+u.EscapedPath()+"?"+u.RawQuery
	}
	// The driver splits at the last slash, so the slashes of a file's path must be escaped for it.
	head, query, _ := strings.Cut(dsn, ")/")
	if database, params, ok := strings.Cut(query, "?"); ok && !strings.Contains(query, ")/") {
		dsn = head + ")/" + database + "?" + strings.ReplaceAll(params, "/", "%2F")
	}
	tail := dsn[strings.LastIndexByte(dsn, '/')+1:]
	database, params, _ := strings.Cut(tail, "?")
	if strings.Contains(database, "@") || strings.Contains(params, "@tcp(") || strings.Contains(params, "@unix(") {
		return nil, errShape
	}
	if strings.Contains("&"+params, "&strict=") { // the driver would panic
		return nil, errors.New("the DSN's parameter strict no longer exists")
	}
	bare, err := mysql.ParseDSN(strings.TrimSuffix(dsn, "?"+params))
	if err != nil || bare.Net != "tcp" && bare.Net != "tcp4" && bare.Net != "tcp6" && bare.Net != "unix" {
		return nil, errShape
	}
	if bare.DBName == "" {
		return nil, errors.New("the DSN names no database: end it with /database")
	}
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return nil, fmt.Errorf("the DSN's parameters: %w", err)
	}
	if user != nil {
		config.User = user.Username()
		config.Passwd, _ = user.Password()
	}
	return config, useTLSFiles(config)
}

// useTLSFiles takes out the parameters that are questd's own, which the driver would send as session variables.
func useTLSFiles(config *mysql.Config) error {
	take := func(name string) string {
		defer delete(config.Params, name)
		return config.Params[name]
	}
	ca, cert, key := take("tls-ca"), take("tls-cert"), take("tls-key")
	switch {
	case ca == "" && cert == "" && key == "":
		return nil
	case (cert == "") != (key == ""):
		return errors.New("the DSN needs both tls-cert and tls-key, or neither")
	case config.TLSConfig == "false", ca != "" && config.TLS != nil && config.TLS.InsecureSkipVerify:
		return fmt.Errorf("the DSN's tls=%s would ignore its TLS files", config.TLSConfig)
	case config.TLS == nil:
		config.TLS = &tls.Config{MinVersion: tls.VersionTLS12} // the driver fills in ServerName
	}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return fmt.Errorf("the DSN's tls-ca: %w", err)
		}
		config.TLS.RootCAs = x509.NewCertPool()
		if !config.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return fmt.Errorf("the DSN's tls-ca: %s holds no PEM certificate", ca)
		}
	}
	if cert != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return fmt.Errorf("the DSN's tls-cert and tls-key: %w", err)
		}
		config.TLS.Certificates = []tls.Certificate{pair}
	}
	return nil
}
