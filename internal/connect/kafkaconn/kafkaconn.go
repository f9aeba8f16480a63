// Package kafkaconn turns the flags that say how to reach Kafka into a client's options.
package kafkaconn

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/questd/questd/internal/connect/certs"
)

// TopicForm says what IsTopic takes.
const TopicForm = "a topic's name is up to 249 letters, digits and . _ -"

var topicLetters = regexp.MustCompile(`^[\w.-]+$`)

// IsTopic reports whether Kafka allows a topic this name.
func IsTopic(name string) bool { return len(name) <= 249 && topicLetters.MatchString(name) }

// Flags say where the brokers are and how to sign in.
type Flags struct {
	Kafka         []string `group:"Kafka" placeholder:"BROKERS" help:"Kafka brokers, as host:port with commas between."`
	KafkaTLS      bool     `group:"Kafka" name:"kafka-tls" help:"Reach the brokers over TLS. --kafka-ca and --kafka-cert imply it."`
	KafkaCA       string   `group:"Kafka" name:"kafka-ca" placeholder:"FILE" help:"Trust these authorities (PEM), not the system's."`
	KafkaCert     string   `group:"Kafka" placeholder:"FILE" help:"Show the brokers this certificate (PEM)."`
	KafkaKey      string   `group:"Kafka" placeholder:"FILE" help:"The key of --kafka-cert."`
	KafkaUser     string   `group:"Kafka" placeholder:"NAME" help:"Sign in with SASL as this user."`
	KafkaPassword string   `group:"Kafka" placeholder:"SECRET" help:"The password of --kafka-user."`
	KafkaSASL     string   `group:"Kafka" name:"kafka-sasl" placeholder:"NAME" help:"scram-sha-512 (the default), scram-sha-256 or plain."`
}

// Options are what every kgo client of a node starts from. No error repeats a flag's value.
func (f *Flags) Options() ([]kgo.Opt, error) {
	if len(f.Kafka) == 0 {
		return nil, errors.New("--kafka names no broker")
	}
	brokers := make([]string, len(f.Kafka))
	for i, broker := range f.Kafka {
		brokers[i] = strings.TrimSpace(broker)
		if brokers[i] == "" || strings.ContainsAny(broker, "@/?=") {
			return nil, fmt.Errorf("--kafka: broker %d is not host:port; sign in with --kafka-user and --kafka-password", i+1)
		}
	}
	options := []kgo.Opt{kgo.SeedBrokers(brokers...), kgo.ClientID("questd")}

	if f.KafkaTLS || f.KafkaCA != "" || f.KafkaCert != "" || f.KafkaKey != "" {
		secure, err := f.secure()
		if err != nil {
			return nil, err
		}
		options = append(options, secure)
	}
	if f.KafkaUser != "" || f.KafkaPassword != "" || f.KafkaSASL != "" {
		mechanism, err := f.mechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

func (f *Flags) secure() (kgo.Opt, error) {
	config, err := certs.Trust(f.KafkaCA)
	if err != nil {
		return nil, fmt.Errorf("--kafka-ca: %w", err)
	}
	if (f.KafkaCert == "") != (f.KafkaKey == "") {
		return nil, errors.New("--kafka-cert and --kafka-key go together")
	}
	if f.KafkaCert != "" {
		pair, err := certs.Load(f.KafkaCert, f.KafkaKey)
		if err != nil {
			return nil, fmt.Errorf("--kafka-cert and --kafka-key: %w", err)
		}
		pair.Present(config)
	}
	return kgo.DialTLSConfig(config), nil
}

func (f *Flags) mechanism() (sasl.Mechanism, error) {
	if f.KafkaUser == "" || f.KafkaPassword == "" {
		return nil, errors.New("SASL needs both --kafka-user and --kafka-password")
	}
	switch strings.ToLower(cmp.Or(f.KafkaSASL, "scram-sha-512")) {
	case "scram-sha-512":
		return scram.Auth{User: f.KafkaUser, Pass: f.KafkaPassword}.AsSha512Mechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: f.KafkaUser, Pass: f.KafkaPassword}.AsSha256Mechanism(), nil
	case "plain":
		return plain.Auth{User: f.KafkaUser, Pass: f.KafkaPassword}.AsMechanism(), nil
	default:
		return nil, errors.New("--kafka-sasl must be scram-sha-512, scram-sha-256 or plain")
	}
}
