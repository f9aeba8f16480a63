package kafkain

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/test/testenv"
)

// ledger stands in for the engine, so that a test can refuse chosen events. It notes each player's deltas, in order.
type ledger struct {
	call.Service
	// refuse is asked after the event is queued, as a store that fails would be.
	refuse func(*event.Event) *fault.Error

	mu           sync.Mutex
	ids          map[string]bool
	deltas       map[string][]int64
	taken, twice int
}

func newLedger(refuse func(*event.Event) *fault.Error) *ledger {
	return &ledger{refuse: refuse, ids: map[string]bool{}, deltas: map[string][]int64{}}
}

func (l *ledger) Push(ev *event.Event, to call.Receiver, slot int) (call.Outcome, *fault.Error) {
	queued := ev.Clone()
	go func() {
		outcome, cause := l.apply(&queued)
		to.Settled(slot, outcome, cause)
	}()
	return call.Queued, nil
}

func (l *ledger) apply(ev *event.Event) (call.Outcome, *fault.Error) {
	if l.refuse != nil {
		if cause := l.refuse(ev); cause != nil {
			return call.Refused, cause
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ids[ev.ID] {
		l.twice++
		return call.Duplicate, nil
	}
	l.ids[ev.ID], l.deltas[ev.Player] = true, append(l.deltas[ev.Player], ev.Delta)
	l.taken++
	return call.Applied, nil
}

func (l *ledger) count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.taken
}

type rig struct {
	*testing.T
	*testenv.Brokers
	flags Flags
	store Store
}

func newRig(t *testing.T, partitions int32) *rig {
	t.Parallel()
	brokers := testenv.Kafka(t)
	topic := brokers.Topic(partitions)
	return &rig{t, brokers, Flags{KafkaTopic: []string{topic}, KafkaGroup: topic, KafkaDeadLetters: topic + ".dead"}, newStore(t)}
}

func newStore(t *testing.T) Store {
	opened, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return opened
}

func (r *rig) join(service call.Service) *Consumer {
	c, err := New(Options{
		Flags: r.flags, Service: service, Store: r.store, Ready: func() bool { return true }, Metrics: capture.New(), Log: slog.New(slog.NewTextHandler(r.Output(), nil)),
		Connect: []kgo.Opt{kgo.SeedBrokers(r.Addrs...), kgo.HeartbeatInterval(100 * time.Millisecond), kgo.MetadataMinAge(100 * time.Millisecond)},
	})
	if err != nil {
		r.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { c.Run(r.Context()) })
	r.Cleanup(running.Wait)
	return c
}

func (r *rig) produce(records ...*kgo.Record) {
	for _, record := range records {
		record.Topic = r.flags.KafkaTopic[0]
	}
	if err := r.Client.ProduceSync(r.Context(), records...).FirstErr(); err != nil {
		r.Fatal(err)
	}
}

func step(player string, delta int) *kgo.Record {
	return kgo.KeyStringRecord(player, fmt.Sprintf(`{"player": %q, "attr": "step", "delta": %d}`, player, delta))
}

func (r *rig) committed() (sum int64) {
	offsets, _ := kadm.NewClient(r.Client).FetchOffsets(r.Context(), r.flags.KafkaGroup)
	offsets.Each(func(o kadm.OffsetResponse) { sum += max(o.At, 0) })
	return sum
}

func (r *rig) awaitMetric(c *Consumer, line string) {
	r.Helper()
	testenv.Eventually(r, line, func() bool {
		page := httptest.NewRecorder()
		c.opts.Metrics.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
		return strings.Contains(page.Body.String(), "\nquestd_"+line+"\n")
	})
}

func header(record *kgo.Record, name string) string {
	for _, h := range record.Headers {
		if h.Key == name {
			return string(h.Value)
		}
	}
	return ""
}

func TestOrderIsKeptThroughFailuresAndRebalances(t *testing.T) {
	r := newRig(t, 4)
	var calls atomic.Int64
	l := newLedger(func(*event.Event) *fault.Error {
		if calls.Add(1)%23 == 0 {
			return fault.New(fault.Unavailable, "the store failed")
		}
		return nil
	})
	const players = 16
	rounds := 0
	flow := func() { // it keeps records coming while a test waits
		var records []*kgo.Record
		for range 3 {
			for p := range players {
				records = append(records, step(fmt.Sprint("p", p), rounds))
			}
			rounds++
		}
		r.produce(records...)
	}
	owns := func(c *Consumer, want int) func() bool {
		return func() bool {
			flow()
			count := 0
			c.each(func(*partition) { count++ })
			return count == want && l.count() > 0
		}
	}
	first := r.join(l)
	testenv.Eventually(t, "the first to own all", owns(first, 4))
	second := r.join(l)
	testenv.Eventually(t, "the second to own half", owns(second, 2))
	flow()
	first.Stop(t.Context())
	testenv.Eventually(t, "the second to own all", owns(second, 4))
	testenv.Eventually(t, "all to be committed", func() bool { return r.committed() == int64(players*rounds) })

	l.mu.Lock()
	defer l.mu.Unlock()
	for player, deltas := range l.deltas {
		if len(deltas) != rounds || !slices.IsSorted(deltas) {
			t.Errorf("%s got %v; want 0 to %d", player, deltas, rounds-1)
		}
	}
	if len(l.deltas) != players {
		t.Errorf("%d players", len(l.deltas))
	}
}

func TestBusyHoldsTheOffsetAndBoundsWhatIsFetched(t *testing.T) {
	r := newRig(t, 1)
	var free atomic.Bool
	l := newLedger(func(ev *event.Event) *fault.Error {
		if ev.Player == "stuck" && ev.Delta == 1 && !free.Load() {
			return fault.New(fault.Busy, "too many pending grants")
		}
		return nil
	})
	r.produce(step("a", 1), step("a", 2), step("stuck", 1), step("stuck", 2), step("b", 1))
	c := r.join(l)
	r.awaitMetric(c, "kafka_stalled_partitions 1")
	r.awaitMetric(c, "kafka_lag_records 3")
	if r.committed() != 2 || l.count() != 3 {
		t.Errorf("committed %d and applied %d; want 2 and 3", r.committed(), l.count())
	}

	const wide = 64
	for i := range wide {
		record := step("c", i)
		record.Value = append(record.Value, strings.Repeat(" ", backlogBytes/(wide/2))...)
		r.produce(record)
	}
	testenv.Eventually(t, "fetching to pause", func() bool { return len(c.client.PauseFetchPartitions(nil)) > 0 })
	r.awaitMetric(c, fmt.Sprint("kafka_lag_records ", 3+wide))
	free.Store(true)
	r.produce(step("d", 1)) // only a partition that has resumed gets it
	r.awaitMetric(c, "kafka_lag_records 0")
	testenv.Eventually(t, "the rest", func() bool { return l.count() == 6+wide })
	if got := l.deltas["stuck"]; !slices.Equal(got, []int64{1, 2}) {
		t.Errorf("stuck got %v", got)
	}
}

func TestAnOrderlyStopRepeatsNothing(t *testing.T) {
	r := newRig(t, 2)
	var records []*kgo.Record
	for i := range 3 * batchRecords {
		records = append(records, step(fmt.Sprint("p", i%7), i))
	}
	r.produce(records...)
	l := newLedger(nil)
	first := r.join(l)
	testenv.Eventually(t, "a start", func() bool { return l.count() > 0 })
	first.Stop(t.Context())
	if r.committed() != int64(l.count()) {
		t.Errorf("applied %d, and committed %d", l.count(), r.committed())
	}
	r.join(l)
	testenv.Eventually(t, "the end", func() bool { return r.committed() == int64(len(records)) })
	if l.count() != len(records) || l.twice != 0 {
		t.Errorf("applied %d, and read %d twice", l.count(), l.twice)
	}
}

func TestRefusedRecordsBecomeDeadLetters(t *testing.T) {
	r := newRig(t, 1)
	r.flags.KafkaGiveUp = 50 * time.Millisecond
	l := newLedger(func(ev *event.Event) *fault.Error {
		return map[string]*fault.Error{"large": fault.New(fault.LimitExceeded, "large"), "stuck": fault.New(fault.Busy, "full")}[ev.Player]
	})
	broken := &kgo.Record{Key: []byte("k"), Value: []byte("{\xff"), Headers: []kgo.RecordHeader{{Key: "trace", Value: []byte("t-1")}}}
	marked := step("a", 1)
	marked.Value = append([]byte("\uFEFF"), marked.Value...)
	r.produce(broken, marked, step("large", 1), step("stuck", 1), &kgo.Record{}, step("a", 2))

	// This one fits its own topic, but not a producer with the default limit.
	large, err := kgo.NewClient(kgo.SeedBrokers(r.Addrs...), kgo.ProducerBatchMaxBytes(4<<20))
	if err != nil {
		t.Fatal(err)
	}
	defer large.Close()
	if err := large.ProduceSync(t.Context(), &kgo.Record{Topic: r.flags.KafkaTopic[0], Value: make([]byte, 2<<20)}).FirstErr(); err != nil {
		t.Fatal(err)
	}

	r.join(l) // it creates the dead-letter topic
	testenv.Eventually(t, "all to be committed", func() bool { return r.committed() == 7 })
	var got []string
	for _, letter := range r.Read(r.flags.KafkaDeadLetters, 5) {
		offset := header(letter, "questd-offset")
		got = append(got, offset+" "+header(letter, "questd-code"))
		if offset == "0" && (string(letter.Key) != "k" || string(letter.Value) != "{\xff" || header(letter, "trace") != "t-1") ||
			(offset == "6") != (header(letter, "questd-omitted") != "") || header(letter, "questd-topic") != r.flags.KafkaTopic[0] {
			t.Errorf("the letter of offset %s: %q %.40q %q", offset, letter.Key, letter.Value, letter.Headers)
		}
	}
	slices.Sort(got)
	if want := []string{"0 invalid_request", "2 limit_exceeded", "3 busy", "4 invalid_request", "6 limit_exceeded"}; !slices.Equal(got, want) || l.count() != 2 {
		t.Errorf("letters %q, want %q; applied %d", got, want, l.count())
	}
}

func TestAbortedTransactionsAreSkipped(t *testing.T) {
	r := newRig(t, 1)
	producer, err := kgo.NewClient(kgo.SeedBrokers(r.Addrs...), kgo.TransactionalID(r.flags.KafkaGroup), kgo.DefaultProduceTopic(r.flags.KafkaTopic[0]))
	if err != nil {
		t.Fatal(err)
	}
	defer producer.Close()
	for i, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		if err := errors.Join(producer.BeginTransaction(), producer.ProduceSync(t.Context(), step("a", i)).FirstErr(), producer.EndTransaction(t.Context(), end)); err != nil {
			t.Fatal(err)
		}
	}
	l := newLedger(nil)
	c := r.join(l)
	testenv.Eventually(t, "the last marker to be committed", func() bool { return r.committed() == 4 })
	r.awaitMetric(c, `kafka_dead_letters_total{code="invalid_request"} 0`)
	if l.count() != 1 || l.deltas["a"][0] != 1 {
		t.Errorf("applied %v", l.deltas)
	}
}

// The form of a made id is stored, as a digest, so a change would count records twice during an upgrade.
func TestARecordFillsInWhatItsEventLacks(t *testing.T) {
	const stamp = event.EarliestMs + 5000
	now := time.UnixMilli(stamp + 4000)
	for _, c := range []struct {
		fields  string
		stampMs int64
		want    event.Event
	}{
		{``, stamp, event.Event{ID: "game/3/70@946684805000", MadeID: true, TimeMs: stamp}},
		{``, stamp + 90_000, event.Event{ID: "game/3/70@946684895000", MadeID: true}},
		{``, -1, event.Event{ID: "game/3/70@-1", MadeID: true}},
		{``, 5000, event.Event{ID: "game/3/70@5000", MadeID: true}},
		{`, "id": "e"`, stamp, event.Event{ID: "e", MadeID: true, TimeMs: stamp}},
		{`, "time": "2000-01-01T00:00:02Z"`, stamp, event.Event{ID: "game/3/70@946684805000", MadeID: true, TimeMs: stamp - 3000}},
		{`, "id": "e", "time": "2000-01-01T00:00:02Z"`, stamp, event.Event{ID: "e", MadeID: true, TimeMs: stamp - 3000}},
	} {
		record := kgo.StringRecord(`{"player": "p", "attr": "a"` + c.fields + `}`)
		record.Topic, record.Partition, record.Offset, record.Timestamp = "game", 3, 70, time.UnixMilli(c.stampMs)
		if got, cause := eventOf(record, now, 0); cause != nil || got.ID != c.want.ID || got.MadeID != c.want.MadeID || got.TimeMs != c.want.TimeMs {
			t.Errorf("%s at %d: %+v, %v", c.fields, c.stampMs, got, cause)
		}
		record.Topic = strings.Repeat("t", 249)
		if got, _ := eventOf(record, now, 0); got.Check() != nil {
			t.Errorf("with the longest topic: %v", got.Check())
		}
	}
}

func TestBadFlagsAreRefused(t *testing.T) {
	for want, flags := range map[string]Flags{
		"--kafka-topic":        {KafkaTopic: []string{"a b"}},
		"--kafka-dead-letters": {KafkaTopic: []string{"a"}, KafkaGroup: "my group"},
		"for ever":             {KafkaTopic: []string{"a", "questd.dead"}},
		"--kafka-give-up":      {KafkaTopic: []string{"a"}, KafkaGiveUp: -1},
	} {
		if _, err := New(Options{Flags: flags, Store: newStore(t)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestALetterThatCannotBeWrittenHoldsItsOffset(t *testing.T) {
	r := newRig(t, 1)
	if r.Fake == nil {
		t.Skip("only kfake can be made to refuse")
	}
	r.produce(step("a", 1), kgo.StringRecord("broken"), step("a", 2))
	refusal := r.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	l := newLedger(nil)
	c := r.join(l)
	r.awaitMetric(c, "kafka_stalled_partitions 1")
	testenv.Eventually(t, "the first record to be committed", func() bool { return r.committed() > 0 })
	if r.committed() != 1 {
		t.Errorf("committed %d records", r.committed())
	}
	refusal.Remove()
	testenv.Eventually(t, "the rest", func() bool { return r.committed() == 3 })
	if letter := r.Read(r.flags.KafkaDeadLetters, 1)[0]; string(letter.Value) != "broken" || l.count() != 2 || l.twice != 0 {
		t.Errorf("the letter %q; applied %d, and %d twice", letter.Value, l.count(), l.twice)
	}
}

func TestATopicMayComeLateAndTheBrokersMayGo(t *testing.T) {
	r := newRig(t, 1)
	r.flags.KafkaTopic[0] += "-late"
	l := newLedger(nil)
	c := r.join(l)
	testenv.Eventually(t, "the missing topic to be reported", func() bool { return testutil.ToFloat64(c.probes.failures) > 0 })
	r.awaitMetric(c, "kafka_lag_records NaN")
	if _, err := kadm.NewClient(r.Client).CreateTopic(t.Context(), 1, -1, nil, r.flags.KafkaTopic[0]); err != nil {
		t.Fatal(err)
	}
	r.produce(step("a", 1))
	testenv.Eventually(t, "the record", func() bool { return l.count() == 1 })
	if r.Fake != nil {
		r.Fake.Close()
	}
	var stopped atomic.Bool
	go func() { c.Stop(t.Context()); stopped.Store(true) }()
	testenv.Eventually(t, "the consumer to stop", stopped.Load)
}
