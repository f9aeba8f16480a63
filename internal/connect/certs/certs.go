// Package certs makes TLS settings from PEM files, and follows a certificate that is renewed.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// Trust returns a client's settings that trust the authorities in a PEM file, or the system's if path is "".
func Trust(path string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if path == "" {
		return config, nil
	}
	text, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	config.RootCAs = x509.NewCertPool()
	if !config.RootCAs.AppendCertsFromPEM(text) {
		return nil, errors.New("the file holds no certificate in PEM form")
	}
	return config, nil
}

// readPEM leaves the path out of its error, since people paste the key itself in the place of its path.
func readPEM(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the file cannot be read: %w", failed.Err)
	}
	return bytes.TrimPrefix(text, []byte("\uFEFF")), err
}

// Pair is a certificate with its key, as last read from their files. It is safe for concurrent use.
type Pair struct {
	certPath, keyPath string
	current           atomic.Pointer[tls.Certificate]
	reloading         sync.Mutex
}

// Load reads a certificate chain and its key.
func Load(certPath, keyPath string) (*Pair, error) {
	p := &Pair{certPath: certPath, keyPath: keyPath}
	if _, err := p.Reload(); err != nil {
		return nil, err
	}
	return p, nil
}

// Reload reads the files again. After an error, such as a renewal that is half written, the old pair stays.
func (p *Pair) Reload() (changed bool, err error) {
	p.reloading.Lock()
	defer p.reloading.Unlock()
	chain, err := readPEM(p.certPath)
	if err != nil {
		return false, fmt.Errorf("certificate: %w", err)
	}
	key, err := readPEM(p.keyPath)
	if err != nil {
		return false, fmt.Errorf("key: %w", err)
	}
	next, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return false, err
	}
	old := p.current.Swap(&next)
	return old == nil || !old.Leaf.Equal(next.Leaf), nil
}

// Expires is the end of the current certificate.
func (p *Pair) Expires() time.Time { return p.current.Load().Leaf.NotAfter }

// Server returns a server's settings, which show the current certificate at each handshake.
func (p *Pair) Server() *tls.Config {
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.current.Load(), nil },
	}
}

// Present makes a client show the pair. Clients connect seldom, so each handshake reads the files.
func (p *Pair) Present(config *tls.Config) {
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		_, _ = p.Reload() // the old pair may still be good
		return p.current.Load(), nil
	}
}
