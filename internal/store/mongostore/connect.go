package mongostore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.mongodb.org/mongo-driver/v2/event"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/questd/questd/capture"
)

// errBadURL quotes neither the URL nor the parser, since either may show the password.
var errBadURL = errors.New(
	"the MongoDB URL is not like mongodb://[user:password@]host[:port][,host…]/[database][?options] " +
		"or mongodb+srv://…, or an option is wrong; in a password, write : / ? # @ % as %3A %2F %3F %23 %40 %25")

// Open does not wait for a server, so that a node starts while MongoDB is down.
func Open(url string, partitions int, metrics *capture.Metrics) (*Archive, error) {
	parsed, err := connstring.ParseAndValidate(url)
	if err != nil {
		return nil, urlError(err)
	}
	// A bare ? or / in a password would make a host or a database of its parts, and errors name those.
	if strings.Contains(parsed.Database+strings.Join(parsed.Hosts, ","), "@") {
		return nil, errBadURL
	}
	// Whatever the URL says: a copy is trusted with a player's only state, and a thaw must see the newest
	// that no failover can take back.
	durable := &writeconcern.WriteConcern{W: writeconcern.WCMajority, Journal: new(true)}
	opts := options.Client().SetAppName("questd").SetServerSelectionTimeout(selectTimeout).SetMaxPoolSize(defaultPoolSize).
		ApplyURI(url).SetWriteConcern(durable).SetReadConcern(readconcern.Majority()).SetReadPreference(readpref.Primary())
	if parsed.SSL && opts.TLSConfig == nil {
		return nil, tlsError(parsed)
	}
	greeting, greeted := context.WithTimeout(context.Background(), greetTimeout)
	opts.SetServerMonitor(&event.ServerMonitor{
		ServerHeartbeatSucceeded: func(*event.ServerHeartbeatSucceededEvent) { greeted() },
		ServerHeartbeatFailed:    func(*event.ServerHeartbeatFailedEvent) { greeted() },
	})
	if parsed.LoadBalanced { // it gets no heartbeats
		greeted()
	}
	var inUse atomic.Int64
	client, err := mongo.Connect(opts.SetPoolMonitor(&event.PoolMonitor{Event: func(e *event.PoolEvent) {
		switch e.Type {
		case event.ConnectionCheckedOut:
			inUse.Add(1)
		case event.ConnectionCheckedIn:
			inUse.Add(-1)
		}
	}}))
	if err != nil {
		return nil, urlError(err)
	}
	probe := metrics.Downstream("mongo")
	probe.Pool(func() (int, int) { return int(inUse.Load()), int(*opts.MaxPoolSize) })
	players := client.Database(cmp.Or(parsed.Database, defaultDatabase)).Collection(collection)
	return &Archive{client: client, players: players, partitions: partitions, probe: probe, greeted: greeting.Done()}, nil
}

// urlError passes on the causes that cannot hold a password.
func urlError(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the MongoDB URL's SRV record could not be looked up: %s", lookup.Err)
	}
	return errBadURL
}

// tlsError says why the URL's TLS files could not be loaded. The driver names neither file nor cause.
func tlsError(url *connstring.ConnString) error {
	files := []string{url.SSLCaFile, url.SSLClientCertificateKeyFile, url.SSLCertificateFile, url.SSLPrivateKeyFile}
	files = slices.DeleteFunc(files, func(path string) bool { return path == "" })
	for _, path := range files {
		if _, err := os.ReadFile(path); err != nil {
			return fmt.Errorf("a TLS file of the MongoDB URL: %w", err)
		}
	}
	return fmt.Errorf(
		"a TLS file of the MongoDB URL (%s) is not the PEM that its option needs, or its key's password is wrong",
		strings.Join(files, ", "))
}

// Close disconnects.
func (a *Archive) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	return a.client.Disconnect(ctx)
}

// unreachable stands for the driver's description of its whole topology, which is no answer for a game.
type unreachable struct{ error }

func (u unreachable) Error() string {
	_, last, found := strings.Cut(u.error.Error(), "Last error: ")
	if !found {
		return "no answer in time"
	}
	return strings.TrimRight(last, " ,}]")
}

func (a *Archive) call(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case <-a.greeted:
	case <-ctx.Done():
	}
	start := time.Now()
	err := do(ctx)
	a.probe.Observe(time.Since(start), err)
	if err == nil {
		return nil
	}
	if strings.Contains(err.Error(), "server selection") {
		err = unreachable{err}
	}
	return fmt.Errorf("MongoDB: %w", err)
}
