package kafkaconn

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/questd/questd/internal/connect/ownership"
)

// A consumer group belongs to one store. While it has members, their protocol's name says to which, and the brokers
// let in no member with another. While it is empty, the stamps on its offsets say so.

const (
	protocolPrefix = "questd-"
	stampForm      = "questd %s %d"
	// checkTimeout is how long a start waits to learn whose a group is.
	checkTimeout = 3 * time.Second
)

type storeBalancer struct {
	kgo.GroupBalancer
	storeID string
}

func (b storeBalancer) ProtocolName() string { return protocolPrefix + b.storeID }

// MemberOf makes a client share its group with the nodes of this store alone.
func MemberOf(storeID string) kgo.Opt {
	return kgo.Balancers(storeBalancer{kgo.CooperativeStickyBalancer(), storeID})
}

// Stamp is the metadata of a committed offset.
type Stamp struct {
	Store string // "" if no store has stamped the offset
	First int64  // the offset at which that store began to read
}

// StampOf reads an offset's stamp.
func StampOf(commit kadm.OffsetResponse) (stamp Stamp) {
	if _, err := fmt.Sscanf(commit.Metadata, stampForm, &stamp.Store, &stamp.First); err != nil {
		return Stamp{}
	}
	return stamp
}

// Stamping returns a context under which a commit stamps each offset.
func Stamping(ctx context.Context, stampFor func(topic string, partition int32) Stamp) context.Context {
	return kgo.PreCommitFnContext(ctx, func(request *kmsg.OffsetCommitRequest) error {
		for _, topic := range request.Topics {
			for i := range topic.Partitions {
				stamp := stampFor(topic.Topic, topic.Partitions[i].Partition)
				topic.Partitions[i].Metadata = new(fmt.Sprintf(stampForm, stamp.Store, stamp.First))
			}
		}
		return nil
	})
}

// GroupOffsets returns what a group has committed, or an ownership.Error if the group is another store's.
func GroupOffsets(
	ctx context.Context, admin *kadm.Client, group string, store ownership.Claimant,
) (kadm.OffsetResponses, error) {
	commits, err := admin.FetchOffsets(ctx, group)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return nil, nil
	}
	var described kadm.DescribedGroups
	if err == nil {
		described, err = admin.DescribeGroups(ctx, group)
	}
	live := described[group]
	if owner, named := strings.CutPrefix(live.Protocol, protocolPrefix); named && len(live.Members) > 0 {
		err = store.MayOwn(owner)
	}
	commits.Each(func(commit kadm.OffsetResponse) {
		if err == nil {
			err = store.MayOwn(StampOf(commit).Store)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("the Kafka group %s: %w", group, err)
	}
	return commits, nil
}

// CheckGroup refuses a group that is another store's. Brokers that are away are no error,
// so a member must ask GroupOffsets again before it reads.
func CheckGroup(ctx context.Context, connect []kgo.Opt, group string, store ownership.Claimant) error {
	client, err := kgo.NewClient(connect...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err = GroupOffsets(ctx, kadm.NewClient(client), group, store)
	if ownership.Refused(err) {
		return err
	}
	return nil
}
