package hfsm

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/questd/questd/internal/model/record"
)

// afterErasures makes the ids of a player who was erased differ from those that the game has already paid.
func afterErasures(id string, erasures int64) string {
	if erasures == 0 {
		return id
	}
	return makeID(id, "erased", erasures)
}

func (at actionSite) source() record.Source {
	o, rec := at.origin, at.q.rec
	return record.Source{
		Path: at.path, Quest: o.Quest, Epoch: o.Epoch, Task: o.Task,
		Restarts: rec.Restarts, Opened: rec.Opened, Period: rec.Period, Round: rec.Round,
	}
}

func (at actionSite) id() string { return at.q.m.idOf(at.source(), at.origin.Run) }

func (m *Machine) idOf(s record.Source, run int64) string {
	return afterErasures(m.firstID(s, run), m.player.Erasures)
}

// firstID is a reward's id for a player whose data has never been erased.
func (m *Machine) firstID(s record.Source, run int64) string {
	numbers := []int64{int64(s.Quest), s.Epoch, s.Restarts, int64(s.Opened), int64(s.Period), int64(s.Task), run, s.Round}
	if s.Round == 0 {
		numbers = numbers[:len(numbers)-1] // the ids of format 1 have none
	}
	return makeID(m.player.ID, s.Path, numbers...)
}

// makeID is part of the stored format: the same reward must get the same id in every release.
func makeID(player, path string, numbers ...int64) string {
	text := make([]byte, 0, 256)
	text = append(binary.AppendUvarint(text, uint64(len(player))), player...)
	text = append(binary.AppendUvarint(text, uint64(len(path))), path...)
	for _, n := range numbers {
		text = binary.AppendVarint(text, n)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// draw is a random number that is the same each time for this site, and cannot be predicted without the store's
// secret.
func (at actionSite) draw() uint64 {
	sum := sha256.Sum256(append([]byte(at.id()), at.q.m.facts.Secret...))
	return binary.BigEndian.Uint64(sum[:])
}
