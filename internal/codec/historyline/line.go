// Package historyline is the form in which history travels: one line of JSON for each record,
// the same in the store's outbox, in Kafka and in the spool. steps.go has the lines that funnels count.
package historyline

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/jsonout"
)

// Format is the version of a line. One of a later format is set aside until questd is upgraded.
const Format = 1

// An id is hex digits: 12 of a revision, which is a time in milliseconds, 10 random ones, and 6 of a row's place.
// So ids sort by commit, and differ even where a store that lost writes uses a revision again.
const (
	IDLength = 28
	maxRev   = 1<<48 - 1
	maxNonce = 1<<40 - 1
	maxPlace = 1<<24 - 1
	// maxTimeMs ends the year 9999, as MySQL's DATETIME does.
	maxTimeMs = 253_402_300_799_999
)

// The kinds of Row.
const (
	Move    = "t"
	Grant   = "g"
	Message = "m"
)

// Record is some of what one commit did to one player, or an operator's action, an erase or a tally.
type Record struct {
	// Store and Seq say which outbox entry held it. Stamp adds them.
	Store string `json:"store,omitempty"`
	Seq   int64  `json:"seq,omitempty"`

	Format int     `json:"v"`
	Player string  `json:"p"`
	Rev    int64   `json:"r"`
	Nonce  int64   `json:"x"`
	First  int     `json:"i,omitempty"` // the place of Rows[0] in its commit
	Rows   []Row   `json:"rows,omitempty"`
	States []State `json:"states,omitempty"`
	Action *Action `json:"action,omitempty"`
	Erase  bool    `json:"erase,omitempty"`
	Tally  []Run   `json:"tally,omitempty"`
}

// Run is the steps of some entries that follow each other in one partition of the outbox of the record's Store.
type Run struct {
	Partition int      `json:"partition"`
	FirstSeq  int64    `json:"first"`
	Steps     []string `json:"steps"` // each entry's lines, as CutSteps gave them
}

// Row is a transition, a grant or a message.
type Row struct {
	Kind   string  `json:"k"`
	TimeMs int64   `json:"t"`
	Quest  uint32  `json:"q,omitempty"`
	Epoch  int64   `json:"e,omitempty"`
	Period def.Day `json:"d,omitempty"`
	Task   uint32  `json:"a,omitempty"`
	Run    int64   `json:"n,omitempty"`
	Reason string  `json:"y,omitempty"`
	From   string  `json:"f,omitempty"`
	To     string  `json:"o,omitempty"`
	Ref    string  `json:"id,omitempty"` // the grant's or the message's own id
	Item   string  `json:"it,omitempty"`
	Amount int64   `json:"am,omitempty"`
	Box    string  `json:"b,omitempty"`
	Text   string  `json:"m,omitempty"` // a message's template
}

// State is how a quest stood after the commit.
type State struct {
	Quest  uint32          `json:"q"`
	Epoch  int64           `json:"e"`
	Period def.Day         `json:"d,omitempty"`
	State  string          `json:"s"`
	Tasks  json.RawMessage `json:"a"` // each task's state by its id, as the tables keep it
}

// Action is what an operator did.
type Action struct {
	Actor  string `json:"actor"`
	What   string `json:"what"`
	Detail string `json:"detail,omitempty"`
	Reason string `json:"reason,omitempty"`
	Status int    `json:"status"`
}

// New begins a record that no commit made.
func New(player string, rev int64) *Record {
	return &Record{Format: Format, Player: player, Rev: rev, Nonce: rand.Int64N(maxNonce)}
}

// ID names the record's ith row.
func (r *Record) ID(i int) string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(r.Rev))
	binary.BigEndian.PutUint64(id[8:], uint64(r.Nonce)<<24|uint64(r.First+i))
	return hex.EncodeToString(id[2:])
}

// IDBefore is above the id of every row that was committed before this time, and below all others.
func IDBefore(ms int64) string { return fmt.Sprintf("%012x", min(max(ms, 0), maxRev)) }

// Stamp adds the outbox entry's name to a line, without decoding it.
func Stamp(line []byte, store string, seq int64) []byte {
	if len(line) == 0 || line[0] != '{' {
		return line
	}
	stamped := jsonout.String(append(make([]byte, 0, len(line)+len(store)+40), `{"store":`...), store)
	return append(append(jsonout.Int(stamped, `,"seq":`, seq), ','), line[1:]...)
}

// Decode reads a line, and checks all that writing its rows relies on.
func Decode(line []byte) (*Record, error) {
	r, err := unmarshal(line)
	switch {
	case r.Format > Format:
		return nil, fmt.Errorf("the record has format %d, and this questd reads only up to %d", r.Format, Format)
	case err != nil:
		return nil, fmt.Errorf("the record is damaged: %w", err)
	case r.Format < 1, r.Rev < 0, r.Rev > maxTimeMs, r.Nonce < 0, r.Nonce > maxNonce,
		r.First < 0, r.First > maxPlace-len(r.Rows):
		return nil, errors.New("the record has no valid format or id")
	}
	aboutNobody := r.Player == "" && (r.Action != nil || r.Tally != nil) && len(r.Rows)+len(r.States) == 0 && !r.Erase
	if refusal := event.CheckPlayer(r.Player); refusal != nil && !aboutNobody {
		return nil, errors.New(refusal.Detail)
	}
	for _, row := range r.Rows {
		if row.Kind != Move && row.Kind != Grant && row.Kind != Message || row.TimeMs < 0 || row.TimeMs > maxTimeMs {
			return nil, errors.New("a row has no valid kind or time")
		}
	}
	for _, state := range r.States {
		if !bytes.HasPrefix(state.Tasks, []byte("{")) {
			return nil, errors.New("a quest's state has no valid tasks")
		}
	}
	return r, nil
}

func unmarshal(line []byte) (*Record, error) {
	r := readWritten(line)
	if r != nil {
		return r, nil
	}
	r = new(Record)
	return r, json.Unmarshal(line, r)
}

var playerField = regexp.MustCompile(`"p":("(?:[^"\\]|\\.)*")`)

// PlayerOf finds whom a line that cannot be decoded is about, so that an erase reaches it. It may find nobody.
func PlayerOf(line []byte) (player string) {
	match := playerField.FindSubmatch(line)
	if match == nil || json.Unmarshal(match[1], &player) != nil || event.CheckPlayer(player) != nil {
		return ""
	}
	return player
}

var stampFields = regexp.MustCompile(`\{"store":"(\w+)","seq":(\d+),`)

// StampOf returns the Store and Seq of a line that cannot be decoded, if they are still there.
func StampOf(line []byte) *Record {
	r := new(Record)
	if match := stampFields.FindSubmatch(line); match != nil {
		r.Store = string(match[1])
		r.Seq, _ = strconv.ParseInt(string(match[2]), 10, 64) // it stops at the limit
	}
	return r
}

// Mark is what every line about the player holds.
func Mark(player string) []byte { return jsonout.String([]byte(`"p":`), player) }
