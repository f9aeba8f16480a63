package rewards

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

const (
	// recordingDoc exists once some node has had a message URL.
	recordingDoc = "messages/recording"

	// MailPoll is how often a node files messages, and looks whether they are recorded.
	MailPoll       = 250 * time.Millisecond
	entriesPerRead = 64
)

// Store is what a Mailroom needs of the store.
type Store interface {
	store.Docs
	Info() store.Info
	ReadOutbox(ctx context.Context, outbox store.Outbox, partitions []int, perPartition int) ([]store.Entry, error)
	Mail() store.Mail
}

// MailroomOptions configure a Mailroom.
type MailroomOptions struct {
	Store Store
	// Wake is set on a node that pushes messages, and is called when some have been filed.
	Wake func()
	// Share lists the partitions that this node should file.
	Share func() []int
	Log   *slog.Logger
}

// Mailroom moves messages from the outbox to their players, where a Pusher, an operator and an erase find them.
// Every node runs one, so the outbox does not fill while no node pushes.
type Mailroom struct {
	MailroomOptions
	recording atomic.Bool
	complaint rate.Sometimes
}

// OpenMailroom reports as began whether this node has just made the fleet record messages.
func OpenMailroom(ctx context.Context, opts MailroomOptions) (m *Mailroom, began bool, err error) {
	m = &Mailroom{MailroomOptions: opts, complaint: rate.Sometimes{Interval: 10 * time.Second}}
	began, err = m.refresh(ctx)
	return m, began, err
}

// Recording says whether the engine should keep messages for the game.
func (m *Mailroom) Recording() bool { return m.recording.Load() }

func (m *Mailroom) refresh(ctx context.Context) (began bool, err error) {
	docs, err := m.Store.GetDocs(ctx, recordingDoc)
	if err != nil {
		return false, err
	}
	marked, pushes := docs[0].Rev != 0, m.Wake != nil
	m.recording.Store(marked || pushes)
	if marked || !pushes {
		return false, nil
	}
	return true, jsondoc.Put(ctx, m.Store, recordingDoc, true)
}

// StopRecording is for a fleet that has given its message URL up. A node that still has one begins again.
func (m *Mailroom) StopRecording(ctx context.Context) error {
	if err := jsondoc.Delete(ctx, m.Store, recordingDoc); err != nil {
		return err
	}
	_, err := m.refresh(ctx)
	return err
}

// Run files until ctx ends.
func (m *Mailroom) Run(ctx context.Context) {
	for ctx.Err() == nil {
		bounded, cancel := context.WithTimeout(ctx, storeTimeout)
		_, err := m.refresh(bounded)
		m.complain(ctx, err)
		filed, err := m.file(bounded, m.Share())
		m.complain(ctx, err)
		cancel()
		if err != nil || filed < entriesPerRead {
			span.Sleep(ctx, MailPoll)
		}
	}
}

func (m *Mailroom) complain(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		m.complaint.Do(func() { m.Log.Warn("cannot file messages; they stay in the outbox", "error", err) })
	}
}

// file moves the head of each partition's outbox, and returns the number of entries.
func (m *Mailroom) file(ctx context.Context, partitions []int) (int, error) {
	entries, unread := m.Store.ReadOutbox(ctx, store.MessageOutbox, partitions, entriesPerRead)
	if len(entries) == 0 {
		return 0, unread
	}
	bundles, malformed := make([]store.Bundle, len(entries)), make([]int, len(entries))
	for i, entry := range entries {
		bundles[i], malformed[i] = entry.Bundle()
	}
	if err := m.Store.Mail().File(ctx, time.Now().UnixMilli(), bundles); err != nil {
		return 0, err
	}
	for i, lines := range malformed {
		if lines > 0 { // their text stays out of the log, which an erase cannot reach
			m.Log.Error("malformed lines of the message outbox were dropped",
				"lines", lines, "partition", entries[i].Partition, "entry", entries[i].Seq)
		}
	}
	if m.Wake != nil {
		m.Wake()
	}
	return len(entries), unread
}

// Waiting returns all of a player's messages that the game has not taken, oldest first.
func (m *Mailroom) Waiting(ctx context.Context, player string) ([]store.Grant, error) {
	partition := []int{store.PartitionOf(player, m.Store.Info().Partitions)}
	for {
		filed, err := m.file(ctx, partition)
		if err != nil {
			return nil, err
		}
		if filed < entriesPerRead {
			return m.Store.Mail().Pending(ctx, player)
		}
	}
}

// Discard removes those of a player's messages that have these ids, or all if ids is nil, and returns how many.
func (m *Mailroom) Discard(ctx context.Context, player string, ids []string) (int, error) {
	waiting, err := m.Waiting(ctx, player)
	if err != nil {
		return 0, err
	}
	var chosen []string
	for _, message := range waiting {
		if ids == nil || slices.Contains(ids, message.ID) {
			chosen = append(chosen, message.ID)
		}
	}
	if len(chosen) == 0 {
		return 0, nil
	}
	return m.Store.Mail().Ack(ctx, player, chosen)
}

// Name implements call.Tier.
func (m *Mailroom) Name() string { return "messages" }

// Erase implements call.Tier.
func (m *Mailroom) Erase(ctx context.Context, player string) error {
	_, err := m.Discard(ctx, player, nil)
	return err
}

// Export implements call.Tier.
func (m *Mailroom) Export(ctx context.Context, player string) (json.RawMessage, error) {
	waiting, err := m.Waiting(ctx, player)
	if len(waiting) == 0 {
		return nil, err
	}
	messages := make([]json.RawMessage, len(waiting))
	for i, message := range waiting {
		messages[i] = message.JSON
	}
	return json.Marshal(messages)
}
