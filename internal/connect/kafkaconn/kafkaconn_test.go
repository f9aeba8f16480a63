package kafkaconn

import (
	"crypto/tls"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/questd/questd/internal/test/testenv"
)

func TestTLSAndEachMechanismReachABroker(t *testing.T) {
	broker, node := testenv.NewCertificate(t), testenv.NewCertificate(t)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(),
		kfake.Superuser("PLAIN", "u-plain", "pw"), kfake.Superuser("SCRAM-SHA-256", "u-scram-sha-256", "pw"), kfake.Superuser("SCRAM-SHA-512", "u-", "pw"),
		kfake.TLS(&tls.Config{Certificates: []tls.Certificate{broker.Pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: node.Pool}))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	ping := func(f Flags) error {
		options, err := f.Options()
		if err != nil {
			t.Fatal(err)
		}
		client, err := kgo.NewClient(options...)
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		return client.Ping(t.Context())
	}
	for _, mechanism := range []string{"", "scram-sha-256", "plain"} {
		good := Flags{
			Kafka: cluster.ListenAddrs(), KafkaCA: broker.CertFile, KafkaCert: node.CertFile, KafkaKey: node.KeyFile,
			KafkaSASL: mechanism, KafkaUser: "u-" + mechanism, KafkaPassword: "pw",
		}
		if err := ping(good); err != nil {
			t.Errorf("%q: %v", mechanism, err)
		}
		wrongPassword, wrongCA := good, good
		wrongPassword.KafkaPassword, wrongCA.KafkaCA = "other", node.CertFile
		if ping(wrongPassword) == nil || ping(wrongCA) == nil {
			t.Errorf("%q: a wrong password or authority was accepted", mechanism)
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	one := []string{"127.0.0.1:1"}
	for want, flags := range map[string]Flags{
		"no broker":    {},
		"broker 2":     {Kafka: []string{one[0], "u:pw@" + one[0]}},
		"needs both":   {Kafka: one, KafkaUser: "u"},
		"--kafka-sasl": {Kafka: one, KafkaUser: "u", KafkaPassword: "pw", KafkaSASL: "gssapi"},
		"go together":  {Kafka: one, KafkaKey: "key.pem"},
		"--kafka-ca":   {Kafka: one, KafkaCA: "missing.pem"},
	} {
		if _, err := flags.Options(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}
