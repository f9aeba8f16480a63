package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestKafkaCountsEachRecordOnceThroughKills(t *testing.T) {
	t.Parallel()
	brokers, redis := testenv.Kafka(t), testenv.Redis(t)
	topic, admin := brokers.Topic(4), kadm.NewClient(brokers.Client)
	flags := []string{"--redis", redis.URL, "--kafka", strings.Join(brokers.Addrs, ","), "--kafka-topic", topic, "--kafka-group", topic}
	produced, rounds := int64(0), int64(0)
	produce := func(records ...*kgo.Record) {
		for _, record := range records {
			record.Topic = topic
		}
		if err := brokers.Client.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
			t.Fatal(err)
		}
		produced += int64(len(records))
	}
	play := func(count int, at time.Time) {
		var records []*kgo.Record
		for i := range count * players {
			player := fmt.Sprint(i % players)
			records = append(records, &kgo.Record{Key: []byte(player), Value: []byte(`{"player": "` + player + `", "attr": "battle"}`), Timestamp: at})
		}
		produce(records...)
		rounds += int64(count)
	}
	committed := func() (sum int64) {
		offsets, _ := admin.FetchOffsets(t.Context(), topic)
		offsets.Each(func(o kadm.OffsetResponse) { sum += max(o.At, 0) })
		return sum
	}
	// kill also takes the dead member out of the group, to save the wait for its session to end.
	kill := func(server *harness.Server) {
		server.Kill()
		groups, err := admin.DescribeGroups(t.Context(), topic)
		leave := kmsg.LeaveGroupRequest{Group: topic}
		for _, member := range groups[topic].Members {
			leave.Members = append(leave.Members, kmsg.LeaveGroupRequestMember{MemberID: member.MemberID})
		}
		if _, failed := leave.RequestWith(t.Context(), brokers.Client); err != nil || failed != nil {
			t.Fatal(err, failed)
		}
	}

	// A backlog from hours ago waits for the first catalog.
	hoursAgo := time.Now().Add(-5 * time.Hour)
	play(20, hoursAgo)
	produce(kgo.StringRecord(`{"attr": "battle"}`))
	server := harness.Serve(t, flags...)
	testenv.Eventually(t, "the node to wait", func() bool { return strings.Contains(server.Stderr(), "until a catalog is published") })
	server.Do("PUT", "/v1/admin/catalog", game).Want(200)
	for range 2 {
		before := rounds - 20
		testenv.Eventually(t, "some progress", func() bool { return server.Quest("0", 1).Tasks[0].Progress > before })
		kill(server)
		play(20, time.Now())
		server = server.Restart()
	}

	testenv.Eventually(t, "the backlog to be committed", func() bool { return committed() == produced })
	redis.Kill()
	play(5, time.Now())
	testenv.Eventually(t, "the partitions to wait", func() bool {
		return strings.Contains(server.Do("GET", "/metrics", "").Body, "questd_kafka_stalled_partitions 4")
	})
	if got := committed(); got != produced-5*players {
		t.Errorf("with the store down, %d records are committed of %d", got, produced)
	}
	redis.Start()
	testenv.Eventually(t, "all to be committed", func() bool { return committed() == produced })

	for p := range players {
		player := fmt.Sprint(p)
		server.WantProgress(player, 1, rounds)
		if grants := server.Grants(player); int64(len(grants)) != rounds/5 {
			t.Errorf("player %s has %d grants, want %d", player, len(grants), rounds/5)
		}
	}
	if letter := brokers.Read(topic+".dead", 1)[0]; string(letter.Headers[0].Value) != "invalid_request" {
		t.Errorf("the dead letter: %s %q", letter.Value, letter.Headers)
	}
	if ended := server.Stop(); ended.Status != 0 {
		t.Errorf("%+v", ended)
	}
}
