package notices

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/webhook"
)

const (
	// maxRefusals of one message, sent alone, end its delivery.
	maxRefusals = 3
	// maxDoorRefusals in one round show that it is the door, and not the messages.
	maxDoorRefusals = 16
)

// partition is what a node knows of the head of one outbox. While busy, only the round may touch the rest.
type partition struct {
	busy     atomic.Bool
	retryAt  time.Time
	failures int
	fates    map[place]fate // of the messages that were sent but are not yet trimmed
}

// place names a message by its entry and its line in that.
type place struct {
	seq  int64
	line int
}

type fate struct {
	settled        bool // accepted, or given up
	refusals       int
	acceptedBefore int64 // Messenger.accepted at the first refusal
}

// refusedWith returns the status of a 4xx that a quick retry will not mend, or else 0.
func refusedWith(err error) int {
	status, _ := errors.AsType[webhook.StatusError](err)
	if status/100 != 4 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests {
		return 0
	}
	return int(status)
}

// atTheDoor reports whether a wrong URL or secret would give this status to every message.
func atTheDoor(status int) bool {
	return slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusProxyAuthRequired,
	}, status)
}

// round sends what is unsettled of a partition's head, and trims the entries that are done.
func (m *Messenger) round(ctx context.Context, p *partition, entries []store.Entry) {
	if p.fates == nil {
		p.fates = map[place]fate{}
	}
	maps.DeleteFunc(p.fates, func(at place, _ fate) bool { return at.seq < entries[0].Seq })
	var places []place
	var lines [][]byte
	for _, entry := range entries {
		for i, line := range bytes.Split(entry.Lines, []byte{'\n'}) {
			if at := (place{entry.Seq, i}); len(line) > 0 && !p.fates[at].settled {
				places, lines = append(places, at), append(lines, line)
			}
		}
	}
	m.complain(ctx, "the message receiver did not accept messages; they will be sent again", m.send(ctx, p, places, lines))

	through := entries[len(entries)-1].Seq
	stuck := slices.IndexFunc(places, func(at place) bool { return !p.fates[at].settled })
	if stuck >= 0 {
		through = places[stuck].seq - 1
	}
	var err error
	if through >= entries[0].Seq {
		// Even at shutdown: what is not trimmed is sent again.
		bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		if err = m.store.TrimOutbox(bounded, store.MessageOutbox, entries[0].Partition, through); err == nil {
			p.failures = 0
		}
		m.complain(ctx, "cannot trim the message outbox", err)
	}
	if stuck >= 0 || err != nil {
		p.failures++
		p.retryAt = time.Now().Add(m.backoff(p.failures))
	}
}

// send posts batches, and a refused batch's messages one by one. It stops when the receiver itself fails.
func (m *Messenger) send(ctx context.Context, p *partition, places []place, lines [][]byte) error {
	var refusal error
	for apart, doors := 0, 0; len(lines) > 0 && doors < maxDoorRefusals; {
		n := 1
		if apart == 0 && p.fates[places[0]].refusals == 0 {
			n = webhook.Fit(lines, 1)
		}
		err := m.client.Post(ctx, webhook.Body("messages", lines[:n]))
		switch status := refusedWith(err); {
		case err == nil:
			m.accepted.Add(1)
			for _, at := range places[:n] {
				p.fates[at] = fate{settled: true}
			}
		case status == 0:
			return err
		case n > 1:
			apart = n
			continue
		default:
			refusal = err
			p.fates[places[0]] = m.refused(p.fates[places[0]], status, lines[0])
			if atTheDoor(status) {
				doors++
			}
		}
		places, lines, apart = places[n:], lines[n:], max(apart-1, 0)
	}
	return refusal
}

// refused gives a message up after maxRefusals, unless the receiver may be refusing everything.
func (m *Messenger) refused(f fate, status int, line []byte) fate {
	if f.refusals++; f.refusals == 1 {
		f.acceptedBefore = m.accepted.Load()
	}
	if f.refusals >= maxRefusals && (!atTheDoor(status) || m.accepted.Load() > f.acceptedBefore) {
		f.settled = true
		m.probe.Dropped(1)
		m.log.Error("the message receiver keeps refusing a message; it is given up", "status", status, "message", string(line))
	}
	return f
}
