package kafkain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/questd/questd/internal/connect/kafkaconn"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

// extent is what the brokers say of one partition.
type extent struct {
	topicID    string
	start, end int64
	committed  int64 // the group's offset, or -1
	stamp      kafkaconn.Stamp
}

// survey asks the brokers about the topics' partitions. It fails if the group is another store's.
func survey(
	ctx context.Context, admin *kadm.Client, info store.Info, group string, topics []string,
) (map[place]extent, error) {
	commits, err := kafkaconn.GroupOffsets(ctx, admin, group, info)
	if err != nil {
		return nil, err
	}
	details, detailsErr := admin.ListTopics(ctx, topics...)
	starts, startsErr := admin.ListStartOffsets(ctx, topics...)
	ends, endsErr := admin.ListEndOffsets(ctx, topics...)
	if err := cmp.Or(detailsErr, startsErr, endsErr); err != nil {
		return nil, err
	}
	// A partition with no leader is left out, so that it holds up no other.
	extents := map[place]extent{}
	ends.Each(func(end kadm.ListedOffset) {
		start, listed := starts.Lookup(end.Topic, end.Partition)
		if !listed || start.Err != nil || end.Err != nil {
			return
		}
		found := extent{topicID: idOf(details[end.Topic]), start: start.Offset, end: end.Offset, committed: -1}
		if commit, ok := commits.Lookup(end.Topic, end.Partition); ok {
			found.committed, found.stamp = commit.At, kafkaconn.StampOf(commit)
		}
		extents[place{end.Topic, end.Partition}] = found
	})
	return extents, nil
}

func idOf(topic kadm.TopicDetail) string {
	if topic.ID == (kadm.TopicID{}) {
		return ""
	}
	return topic.ID.String()
}

// firstPosition is for a store that has none. It adopts the group's offset, unless the store itself has moved that
// since the moment which it was restored to.
func firstPosition(at place, e extent, info store.Info) position {
	first := e.committed
	switch {
	case e.stamp.Store == info.ID || slices.Contains(info.Sources, e.stamp.Store):
		first = e.stamp.First
	case first < 0:
		first = e.start
	}
	return position{Format: positionFormat, Topic: at.topic, Partition: at.partition, First: first, Next: first}
}

func (p *position) replacedIn(e extent) bool {
	return p.TopicID != "" && e.topicID != "" && p.TopicID != e.topicID
}

// meet moves a position past a gap that has been accepted, and notes one that is new.
func (p *position) meet(e extent) {
	switch {
	case p.stopped():
		return
	case p.Gap != nil:
		p.Next = max(p.Gap.Resume, e.start) // retention has gone on while the partition was stopped
		if p.Gap.Reused {
			p.Generation, p.First = p.Generation+1, p.Next
		}
		p.Gap = nil
	}
	switch {
	case p.replacedIn(e):
		resume := e.start
		if e.stamp.Store == "" { // an operator has set it for the new topic, as after a move to other brokers
			resume = max(resume, e.committed)
		}
		p.Gap = &gap{Resume: resume, Reused: true, Reason: fmt.Sprintf(
			"the topic was replaced, and what the old one had from offset %d on is lost; the new one would be read from %d",
			p.Next, resume)}
	case p.Next < e.start:
		p.Gap = &gap{Resume: e.start, Reason: fmt.Sprintf(
			"offsets %d to %d were deleted before they were applied", p.Next, e.start-1)}
	case p.Next > e.end:
		p.Gap = truncated(p.Next, e.end)
	}
	p.TopicID = cmp.Or(e.topicID, p.TopicID)
}

func truncated(next, end int64) *gap {
	return &gap{Resume: end, Reused: true, Reason: fmt.Sprintf(
		"the brokers have cut the partition back to offset %d, and it had been applied up to %d", end, next)}
}

// readPosition returns the position as a node would begin with it, and the revision of the stored one.
func readPosition(ctx context.Context, from Store, at place, e extent) (position, int64, error) {
	found, rev, err := jsondoc.Get[position](ctx, from, at.docName(), positionFormat)
	if rev == 0 {
		found = firstPosition(at, e, from.Info())
	}
	found.meet(e)
	return found, rev, err
}

// Examine returns the partitions that a node would find stopped, or why it would not read at all. It changes nothing.
func Examine(ctx context.Context, admin *kadm.Client, from Store, group, topic string) ([]call.KafkaPosition, error) {
	extents, err := survey(ctx, admin, from.Info(), group, []string{topic})
	if err != nil {
		return nil, err
	}
	var stopped []call.KafkaPosition
	for at, e := range extents {
		found, _, err := readPosition(ctx, from, at, e)
		if err != nil {
			return nil, err
		}
		if found.stopped() {
			stopped = append(stopped, found.shown())
		}
	}
	slices.SortFunc(stopped, func(a, b call.KafkaPosition) int { return cmp.Compare(a.Partition, b.Partition) })
	return stopped, nil
}
