package history

import (
	"context"
	"time"

	"github.com/questd/questd/internal/store"
)

// Hurry shortens every poll, retry and lease, and lets a start or a page wait for a loaded machine's MySQL.
func (o *Options) Hurry() {
	o.beat, o.startTimeout, o.freshenTimeout = 20*time.Millisecond, time.Minute, time.Minute
}

// Rush leaves a page no time to fetch rows from the outbox.
func (o *Options) Rush() { o.freshenTimeout = time.Nanosecond }

// Arrive delivers lines as if they came from a spool or a topic.
func (h *History) Arrive(ctx context.Context, lines ...[]byte) error {
	items := make([]item, len(lines))
	for i, line := range lines {
		items[i] = decode(line)
	}
	_, err := h.writeAll(ctx, items)
	return err
}

// Tallies returns the lines in which the drainer would send on the steps of these entries.
func (h *History) Tallies(entries []store.Entry) (lines [][]byte) {
	for _, it := range h.tallies(entries) {
		lines = append(lines, it.line)
	}
	return lines
}

// Unseal returns whom a record of the topic is about, and the key that it should have.
func (h *History) Unseal(value []byte) (player, key string, err error) {
	it := h.decodeSealed(value)
	return it.player, h.info.Pseudonym(it.player), it.cause
}

func (h *History) AuditPseudonym(player string) string { return h.auditPseudonym(player) }
