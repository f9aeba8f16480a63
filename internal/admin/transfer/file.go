// Package transfer exports a whole store to a file, and imports one into an empty store of either kind.
package transfer

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/store"
)

// Format is the version of the file: gzipped JSON Lines, a head first, an end last, and one item a line between.
const Format = 2

const magic = "questd store"

// line holds exactly one of its fields.
type line struct {
	Head   *head   `json:"head,omitempty"`
	Doc    *doc    `json:"doc,omitempty"`
	Sum    *sum    `json:"sum,omitempty"`
	Player *player `json:"player,omitempty"`
	Entry  *entry  `json:"entry,omitempty"`
	End    *Counts `json:"end,omitempty"`
}

type head struct {
	Kind   string     `json:"kind"`
	Format int        `json:"format"`
	Time   time.Time  `json:"time"`
	Store  store.Info `json:"store"`
}

type doc struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

type sum struct {
	Name   string `json:"name"`
	Total  int64  `json:"total"`
	KeepMs int64  `json:"keep_ms,omitempty"`
}

type player struct {
	ID     string            `json:"id"`
	Rev    int64             `json:"revision"`
	WakeMs int64             `json:"wake_ms,omitempty"`
	Fields map[string]string `json:"fields"`
	// Undecodable holds, byte for byte, the fields that are not text.
	Undecodable map[string][]byte `json:"undecodable,omitempty"`
	Grants      []grant           `json:"grants,omitempty"`
	IDs         []eventID         `json:"ids,omitempty"`
}

type grant struct {
	ID   string `json:"id"`
	Seq  int64  `json:"seq"`
	JSON string `json:"json"`
}

type eventID struct {
	Digest  []byte `json:"digest"` // longer in format 1, whose start is today's digest
	UntilMs int64  `json:"until_ms"`
}

// entry is lines that an outbox's consumer had not taken yet.
type entry struct {
	Outbox    string `json:"outbox"`
	Partition int    `json:"partition"`
	Lines     []byte `json:"lines"`
}

// Counts say what a file holds.
type Counts struct {
	Players int `json:"players"`
	Grants  int `json:"grants"`
	Timers  int `json:"timers"`
	IDs     int `json:"ids"`
	Sums    int `json:"sums"`
	Docs    int `json:"docs"`
	Entries int `json:"entries"`
}

func (c Counts) String() string {
	return fmt.Sprintf(
		"players: %d, pending grants: %d, timers: %d, event ids: %d, shared sums: %d, documents: %d, outbox entries: %d",
		c.Players, c.Grants, c.Timers, c.IDs, c.Sums, c.Docs, c.Entries)
}

func (c *Counts) add(l *line) {
	switch {
	case l.Doc != nil:
		c.Docs++
	case l.Sum != nil:
		c.Sums++
	case l.Entry != nil:
		c.Entries++
	case l.Player != nil:
		c.Players, c.Grants, c.IDs = c.Players+1, c.Grants+len(l.Player.Grants), c.IDs+len(l.Player.IDs)
		if l.Player.WakeMs != 0 {
			c.Timers++
		}
	}
}

// moved reports whether a document belongs to the game. The rest is the store's own: places of
// background work, leases' rosters and traces.
func moved(name string) bool {
	prefixes := []string{"catalog/", "lists/", "jobs/", "erased/", "kafka/"}
	return name == "switches" || slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

// movedOutboxes leaves out the teams', whose shares are added to the exported sums.
var movedOutboxes = []store.Outbox{store.HistoryOutbox, store.MessageOutbox}

// read visits every line but the end, and fails unless the file is whole.
func read(file io.Reader, visit func(*line) error) (counts Counts, err error) {
	buffered := bufio.NewReader(file)
	if start, _ := buffered.Peek(2); string(start) != "\x1f\x8b" {
		file = buffered // it has been unpacked, perhaps to be looked at
	} else if file, err = gzip.NewReader(buffered); err != nil {
		return counts, fmt.Errorf("the file is damaged: %w", err)
	}
	decoder := json.NewDecoder(file)
	for number := 1; ; number++ {
		var l line
		err := decoder.Decode(&l)
		switch {
		case number == 1 && (l.Head == nil || l.Head.Kind != magic):
			return counts, errors.New("the file is not an export of a questd store")
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return counts, fmt.Errorf("the file is cut short at line %d", number)
		case err == nil && l.End != nil:
			// Reading on makes gzip test its checksum.
			if err := decoder.Decode(new(line)); !errors.Is(err, io.EOF) || *l.End != counts {
				return counts, errors.New("the file is damaged: it does not hold what its last line says")
			}
			return counts, nil
		case err == nil:
			err = l.check(number == 1)
		}
		if err != nil {
			return counts, fmt.Errorf("line %d: %w", number, err)
		}
		counts.add(&l)
		if err := visit(&l); err != nil {
			return counts, err
		}
	}
}

func (l *line) check(first bool) error {
	switch {
	case first && l.Head.Format > Format:
		return fmt.Errorf("the export has format %d, and this questd reads only up to %d: upgrade questd",
			l.Head.Format, Format)
	case first:
		return l.Head.Store.Check(0)
	case l.Player != nil:
		return l.Player.check()
	case l.Doc != nil && moved(l.Doc.Name) && len(l.Doc.Data) > 0, l.Sum != nil:
		return nil
	case l.Entry != nil && l.Entry.Partition >= 0 && outboxNamed(l.Entry.Outbox) >= 0:
		return nil
	}
	return errors.New("it is not an item of an export")
}

func outboxNamed(name string) int {
	return slices.IndexFunc(movedOutboxes, func(o store.Outbox) bool { return o.String() == name })
}

func (p *player) check() error {
	if refusal := event.CheckPlayer(p.ID); refusal != nil {
		return refusal
	}
	if p.Rev <= 0 || slices.ContainsFunc(p.IDs, func(id eventID) bool { return len(id.Digest) < len(store.IDDigest{}) }) {
		return fmt.Errorf("player %q is damaged", p.ID)
	}
	return nil
}
