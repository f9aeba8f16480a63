package doctor_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/questd/questd/internal/connect/mysqldb"
	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/test/testenv"
)

func TestMongo(t *testing.T) {
	t.Parallel()
	hot, cold := testenv.Redis(t, safe...), testenv.Mongo(t)
	client, err := mongo.Connect(options.Client().ApplyURI(cold.URL))
	must(t, err)
	defer func() { must(t, client.Disconnect(t.Context())) }()
	with := func(prefix, url string) node.Config {
		return node.Config{Redis: hot.URL, RedisPrefix: prefix, ColdConfig: node.ColdConfig{Mongo: url}}
	}
	examine(t, with("", cold.URL)).want("ok mongo: MongoDB [0-9]", "warn mongo: one server")
	if names, err := client.Database("questd").ListCollectionNames(t.Context(), bson.D{}); err != nil || len(names) > 0 {
		t.Fatal("collections were made:", names, err)
	}

	api, stop := serve(t, with("", cold.URL))
	api.Do(http.MethodPut, "/v1/admin/switches/cold_sink", `{"mode": "on"}`).Want(http.StatusOK)
	testenv.Eventually(t, "the player is sunk", func() bool {
		return strings.Contains(api.Do(http.MethodPost, "/v1/admin/cold/sink?idle=0s", "").Want(http.StatusOK).Body, `"sunk":1`)
	})
	stop()
	examine(t, with("", cold.URL)).want()
	examine(t, with("", "")).want(`fail mongo: sunk players \(1\)`)
	examine(t, with("another", cold.URL)).want("fail mongo: .*belongs to the store")

	must(t, client.Database("questd2").CreateCollection(t.Context(), "players", options.CreateCollection().SetCapped(true).SetSizeInBytes(4096)))
	examine(t, with("", cold.URL+"2")).want("risk mongo: .*capped", "fail mongo: .*not the one")

	tidy := mongo.IndexModel{Keys: bson.D{{Key: "at", Value: 1}}, Options: options.Index().SetExpireAfterSeconds(3600)}
	_, err = client.Database("questd").Collection("players").Indexes().CreateOne(t.Context(), tidy)
	must(t, err)
	db := connect(t, hot.Addr)
	must(t, db.Del(t.Context(), db.Keys(t.Context(), "qd:{[12]}:*").Val()...).Err())
	examine(t, with("", cold.URL)).want("risk mongo: the TTL index at_1", "fail mongo: 2 partitions have lost")
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	server := testenv.MySQL(t) // which trades safety for speed
	db, err := mysqldb.Open(mysqldb.Options{DSN: server.URL})
	must(t, err)
	defer db.Close()
	run := func(statements ...string) {
		t.Helper()
		for _, statement := range statements {
			_, err := db.Exec(statement)
			must(t, err)
		}
	}
	config := node.Config{Data: t.TempDir(), HistoryConfig: node.HistoryConfig{MySQL: server.URL}}
	const unsynced, torn = "risk mysql .*innodb_flush_method", "risk mysql .*innodb_doublewrite"
	examine(t, config).want(unsynced, torn, "risk mysql .*innodb_flush_log_at_trx_commit is 2")
	var tables int
	if err := db.QueryRow(`SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'questd'`).Scan(&tables); err != nil || tables > 0 {
		t.Fatal("tables were made:", tables, err)
	}

	_, stop := serve(t, config)
	testenv.Eventually(t, "the tables are ready", func() bool {
		return db.QueryRow(`SELECT 1 FROM questd_history_layout, questd_schema WHERE settled AND name = 'profiles'`).Scan(new(int)) == nil
	})
	stop()
	run(`SET GLOBAL innodb_flush_log_at_trx_commit = 1`, `CREATE DATABASE questd2`)
	examine(t, config).want(unsynced, torn)

	grown := config
	grown.HistoryShard = []string{server.URL + "2"}
	examine(t, grown).want(unsynced, torn, "fail mysql .*shard 0 of 1, but is given as shard 0 of 2")

	run(`ALTER TABLE questd_profiles ENGINE=MyISAM`, `UPDATE questd_schema SET version = 99`, `SET GLOBAL read_only = ON`)
	config.ProfileReplica = server.URL + "3"
	examine(t, config).want(unsynced, torn, "risk mysql .*questd_profiles uses MyISAM", "fail mysql .*version 99",
		"fail mysql .*read_only", "fail mysql .*questd3: .*Unknown database")
}

func TestKafka(t *testing.T) {
	t.Parallel()
	brokers := testenv.Kafka(t)
	admin, topic := kadm.NewClient(brokers.Client), brokers.Topic(1)
	for range 5 {
		must(t, brokers.Client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: []byte("k"), Value: []byte("{}")}).FirstErr())
	}
	at := func(offset int64) (offsets kadm.Offsets) {
		offsets.AddOffset(topic, 0, offset, -1)
		return offsets
	}
	must(t, admin.CommitAllOffsets(t.Context(), topic, at(1)))
	_, err := admin.DeleteRecords(t.Context(), at(4))
	must(t, err)
	_, err = admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{
		{Name: "cleanup.policy", Value: new("compact")}, {Name: "retention.ms", Value: new("3600000")},
	}, topic)
	must(t, err)

	var config node.Config
	config.Kafka, config.Ingest.KafkaGroup, config.Ingest.KafkaTopic = brokers.Addrs, topic, []string{topic, topic + "-typo"}
	for range 2 { // the first look creates no topic
		examine(t, config).want("risk kafka topic .*(replication factor is 1|min.insync)", "risk kafka topic .*cleanup.policy",
			"warn kafka topic .*retention.ms", "fail kafka topic .*offsets 1 to 3 were deleted",
			"fail kafka topic .*-typo: it does not exist", `ok kafka topic .*\.dead: it does not exist yet`)
	}
}
