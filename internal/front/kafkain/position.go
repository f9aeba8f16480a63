package kafkain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

const (
	positionPrefix = "kafka/"
	positionFormat = 1
)

// position is the store's document about one partition. It lags the players' commits by a moment, and the offset
// in each player's record covers the difference.
type position struct {
	Format    int    `json:"format"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	TopicID   string `json:"topic_id,omitempty"` // brokers before Kafka 2.8 have none
	// Generation rises each time that the partition's offsets come to mean other records.
	Generation int   `json:"generation,omitempty"`
	First      int64 `json:"first"` // where the store began to read
	Next       int64 `json:"next"`
	Gap        *gap  `json:"gap,omitempty"`
}

// gap says that the partition no longer goes on from the position.
type gap struct {
	Reason   string `json:"reason"`
	Resume   int64  `json:"resume"`
	Reused   bool   `json:"reused,omitempty"` // offsets that were applied now hold other records
	Accepted bool   `json:"accepted,omitempty"`
}

func (at place) docName() string {
	return fmt.Sprintf("%s%s/%d", positionPrefix, at.topic, at.partition)
}

// log names the run of offsets in players' records, so it is short, and part of the stored format.
func (p *position) log() string {
	const bits = 40
	return strconv.FormatUint(xxh3.HashString(fmt.Sprintf("%s/%d/%d", p.Topic, p.Partition, p.Generation))>>(64-bits), 32)
}

func (p *position) stopped() bool { return p.Gap != nil && !p.Gap.Accepted }

func (p *position) shown() call.KafkaPosition {
	shown := call.KafkaPosition{Topic: p.Topic, Partition: p.Partition, Next: p.Next}
	if p.stopped() {
		shown.Gap = p.Gap.Reason
	}
	return shown
}

// Positions is an operator's hand on a store's positions. It needs no broker, so any node can offer it.
type Positions struct{ Docs store.Docs }

// List returns them by topic and partition.
func (s Positions) List(ctx context.Context) (call.KafkaPositions, error) {
	list := call.KafkaPositions{Positions: []call.KafkaPosition{}}
	names, err := s.Docs.ListDocs(ctx, positionPrefix)
	if err != nil || len(names) == 0 {
		return list, err
	}
	docs, err := s.Docs.GetDocs(ctx, names...)
	if err != nil {
		return list, err
	}
	for _, doc := range docs {
		stored, err := jsondoc.Decode[position](doc, positionFormat)
		if err != nil {
			return list, err
		}
		list.Positions = append(list.Positions, stored.shown())
	}
	slices.SortFunc(list.Positions, func(a, b call.KafkaPosition) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return list, nil
}

// Accept lets the stopped partitions of a topic go on, or with "" those of every topic, and returns them.
func (s Positions) Accept(ctx context.Context, topic string) (call.KafkaPositions, error) {
	list, err := s.List(ctx)
	if err != nil {
		return list, err
	}
	list.Positions = slices.DeleteFunc(list.Positions, func(p call.KafkaPosition) bool {
		return p.Gap == "" || topic != "" && p.Topic != topic
	})
	for _, shown := range list.Positions {
		name := place{shown.Topic, shown.Partition}.docName()
		err := jsondoc.Update(ctx, s.Docs, name, positionFormat, func(stored *position) error {
			if !stored.stopped() {
				return jsondoc.ErrNoChange
			}
			stored.Gap.Accepted = true
			return nil
		})
		if err != nil {
			return list, err
		}
	}
	return list, nil
}
