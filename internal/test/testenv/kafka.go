package testenv

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Brokers are a Kafka cluster for one test.
type Brokers struct {
	Addrs []string
	// Fake is nil if the cluster is a real one.
	Fake *kfake.Cluster
	// Client produces and administers. It closes when the test ends.
	Client *kgo.Client

	t testing.TB
}

// Kafka starts kfake on loopback, unless QUESTD_TEST_KAFKA lists real brokers (host:port, with commas between).
func Kafka(t testing.TB) *Brokers {
	t.Helper()
	b := &Brokers{t: t}
	var err error
	if addrs := os.Getenv("QUESTD_TEST_KAFKA"); addrs != "" {
		b.Addrs = strings.Split(addrs, ",")
	} else {
		if b.Fake, err = kfake.NewCluster(kfake.NumBrokers(1)); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(b.Fake.Close)
		b.Addrs = b.Fake.ListenAddrs()
	}
	if b.Client, err = kgo.NewClient(kgo.SeedBrokers(b.Addrs...)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Client.Close)
	return b
}

// Topic creates a topic under a new name, since a real cluster is shared, and deletes it when the test ends.
func (b *Brokers) Topic(partitions int32) string {
	b.t.Helper()
	name, admin := "questd-test-"+rand.Text()[:10], kadm.NewClient(b.Client)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if _, err := admin.CreateTopic(ctx, partitions, -1, nil, name); err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() {
		if b.Fake == nil {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			defer cancel()
			_, _ = admin.DeleteTopic(ctx, name) // the test may have deleted it
		}
	})
	return name
}

// Read returns the first count records of a topic, and waits for them.
func (b *Brokers) Read(topic string, count int) []*kgo.Record {
	b.t.Helper()
	reader, err := kgo.NewClient(kgo.SeedBrokers(b.Addrs...), kgo.ConsumeTopics(topic))
	if err != nil {
		b.t.Fatal(err)
	}
	defer reader.Close()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var records []*kgo.Record
	for len(records) < count {
		records = append(records, reader.PollRecords(ctx, count-len(records)).Records()...)
		if ctx.Err() != nil {
			b.t.Fatalf("%s has %d records, not %d", topic, len(records), count)
		}
	}
	return records
}
