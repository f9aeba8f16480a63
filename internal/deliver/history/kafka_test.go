package history_test

import (
	"bytes"
	"errors"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/test/testenv"
)

func testKafka(t *testing.T, r *rig) {
	p, brokers := r.addShardBehind(), testenv.Kafka(t)
	r.opts.Kafka, r.opts.Topic = []kgo.Opt{kgo.SeedBrokers(brokers.Addrs...)}, brokers.Topic(3)
	n := r.start()
	n.await("kafka_up", 1)
	r.play(10)
	r.settled()
	for _, message := range brokers.Read(r.opts.Topic, 10) {
		player, key, err := n.Unseal(message.Value)
		readable := bytes.Contains(message.Value, historyline.Mark(player))
		if err != nil || readable || string(message.Key) != key {
			t.Errorf("key %q, value %q: %v", message.Key, message.Value, err)
		}
	}

	// With MySQL down the consumer spools, also what a stranger has put into the topic.
	p.down.Store(true)
	must(t, brokers.Client.ProduceSync(t.Context(), &kgo.Record{Topic: r.opts.Topic, Value: []byte("not\nours")}, &kgo.Record{Topic: r.opts.Topic}).FirstErr())
	r.play(10)
	r.drained()
	// Each round of the drainer also sends tallies, so the number of records is not fixed.
	allTaken := func() bool {
		admin := kadm.NewClient(brokers.Client)
		ends, err := admin.ListEndOffsets(t.Context(), r.opts.Topic)
		offsets, _ := admin.FetchOffsets(t.Context(), r.opts.Topic)
		var behind int64
		ends.Each(func(end kadm.ListedOffset) { behind += end.Offset })
		offsets.Each(func(o kadm.OffsetResponse) { behind -= o.At })
		return err == nil && behind == 0
	}
	testenv.Eventually(t, "the offsets", allTaken)
	if spooled := n.metric(`records_total{to="spool"}`); spooled < 12 {
		t.Fatalf("%v records were spooled", spooled)
	}
	p.down.Store(false)
	r.settled()
	n.await("aside_records", 2)
	n.await("kafka_lag_records", 0)
}

// broker is the Kafka fake, with a log on disk and traps on its connections.
type broker struct {
	t       *testing.T
	cluster *kfake.Cluster
	dir     string
	port    int
	trap    atomic.Pointer[trap] // its text is the name of a request
	dead    atomic.Bool          // no byte passes any more
}

func newBroker(t *testing.T) *broker {
	b := &broker{t: t, dir: t.TempDir()}
	b.start()
	t.Cleanup(b.kill)
	return b
}

func (b *broker) addr() string { return "127.0.0.1:" + strconv.Itoa(b.port) }

func (b *broker) start() {
	b.dead.Store(false)
	listener, err := net.Listen("tcp", b.addr())
	must(b.t, err)
	b.port = listener.Addr().(*net.TCPAddr).Port
	b.cluster, err = kfake.NewCluster(kfake.NumBrokers(1), kfake.DataDir(b.dir),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return trapListener{listener, b}, nil }))
	must(b.t, err)
	// The group does not wait long for a member that was killed.
	b.cluster.ControlKey(int16(kmsg.JoinGroup), func(request kmsg.Request) (kmsg.Response, error, bool) {
		request.(*kmsg.JoinGroupRequest).RebalanceTimeoutMillis = 200
		return nil, nil, false
	})
}

func (b *broker) kill() {
	if b.cluster != nil {
		b.cluster.Close()
		b.cluster = nil
	}
}

type trapListener struct {
	net.Listener
	broker *broker
}

func (l trapListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return &trapConn{Conn: conn, broker: l.broker}, err
}

type trapConn struct {
	net.Conn
	broker   *broker
	sized    bool // the last read was a request's length, so this one begins with its key
	awaiting atomic.Pointer[trap]
}

var errCut = errors.New("cut")

func (c *trapConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.broker.dead.Load() {
		return 0, errors.Join(errCut, c.Close())
	}
	t, body := c.broker.trap.Load(), c.sized && n >= 2
	c.sized = len(p) == 4
	if body && t != nil && kmsg.NameForKey(int16(p[0])<<8|int16(p[1])) == t.text && c.broker.trap.CompareAndSwap(t, nil) {
		if c.awaiting.Store(t); !t.answered {
			t.spring()
			return 0, errors.Join(errCut, c.Close())
		}
	}
	return n, err
}

func (c *trapConn) Write(p []byte) (int, error) {
	if c.awaiting.Swap(nil).spring() || c.broker.dead.Load() {
		return 0, errors.Join(errCut, c.Close())
	}
	return c.Conn.Write(p)
}

func testKafkaKilled(t *testing.T, r *rig) {
	p, b := r.addShardBehind(), newBroker(t)
	r.opts.Kafka = []kgo.Opt{kgo.SeedBrokers(b.addr())}
	n := r.start()
	n.await("kafka_up", 1)
	if b.cluster.TopicInfo("questd-history-"+strings.ToLower(r.store.Info().ID[:8])) == nil {
		t.Fatal("the store's own topic was not created")
	}
	for _, step := range []string{"Produce", "Fetch", "OffsetCommit"} {
		for _, answered := range []bool{false, true} {
			kill := &trap{text: step, answered: answered, then: func() { b.dead.Store(true) }}
			b.trap.Store(kill)
			testenv.Eventually(t, "a kill at "+step, func() bool {
				r.play(1)
				return kill.sprung.Load()
			})
			b.kill()
			b.start()
			r.settled()
		}
	}

	b.kill()
	r.play(5)
	r.settled() // straight to MySQL
	p.down.Store(true)
	r.play(5)
	r.drained()
	if n.metric("kafka_up") != 0 || n.metric("spool_bytes") == 0 {
		t.Fatal("with Kafka and MySQL down, the rows are not in the spool")
	}
	n.stop()
	n = r.start()
	b.start()
	p.down.Store(false)
	n.await("kafka_up", 1)
	r.play(5)
	r.settled()
	if sent := n.metric(`records_total{to="kafka"}`); sent < 5 {
		t.Fatalf("%v records went through Kafka after it came back", sent)
	}
}
