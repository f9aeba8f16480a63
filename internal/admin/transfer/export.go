package transfer

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/capped"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
)

const (
	pagePlayers = 256
	readers     = 16
)

// Source is a store to export.
type Source struct {
	Store store.Movable
	// Cold is set if the store has a cold tier. Its players are exported like the others, and not thawed.
	Cold interface {
		store.Walker
		Peek(ctx context.Context, read *store.Read)
	}
	// Progress, if set, hears how many players have been written.
	Progress func(players int)
}

type exporter struct {
	Source
	encoder *json.Encoder
	counts  Counts
	nowMs   int64
}

// Export writes all that the store holds of the game, and changes nothing in it.
func Export(ctx context.Context, from Source, file io.Writer) (Counts, error) {
	if err := CheckWhole(ctx, from.Store); err != nil {
		return Counts{}, err
	}
	packed, now := gzip.NewWriter(file), time.Now().UTC()
	e := &exporter{Source: from, encoder: json.NewEncoder(packed), nowMs: now.UnixMilli()}
	err := e.write(line{Head: &head{magic, Format, now, from.Store.Info()}})
	// Documents come after the players, so that they hold every catalog version that a player names.
	for _, part := range []func(context.Context) error{e.players, e.sums, e.outboxes, e.docs} {
		if err == nil {
			err = part(ctx)
		}
	}
	if err == nil {
		err = cmp.Or(e.write(line{End: &e.counts}), packed.Close())
	}
	return e.counts, err
}

func (e *exporter) write(l line) error {
	e.counts.add(&l)
	return e.encoder.Encode(l)
}

func (e *exporter) docs(ctx context.Context) error {
	names, err := e.Store.ListDocs(ctx, "")
	if err != nil {
		return err
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !moved(name) }) {
		docs, err := e.Store.GetDocs(ctx, name)
		if err == nil && docs[0].Rev != 0 {
			err = e.write(line{Doc: &doc{name, docs[0].Data}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *exporter) players(ctx context.Context) error {
	var everyone store.Walker = e.Store
	if e.Cold != nil {
		everyone = e.Cold
	} else if hot, ok := e.Store.(store.Sinkable); ok {
		if census, err := hot.Census(ctx); err != nil {
			return err
		} else if census.Sunk > 0 || census.LostBitmaps > 0 {
			return errors.New("this store has players in MongoDB; give --mongo, or they would be left out")
		}
	}
	for partition := range e.Store.Info().Partitions {
		seen := map[string]bool{}
		for cursor, first := "", true; first || cursor != ""; first = false {
			ids, next, err := everyone.Walk(ctx, partition, cursor, pagePlayers)
			cursor = next
			if err != nil {
				return err
			}
			var reads []*store.Read
			for _, id := range ids {
				if !seen[id] {
					seen[id], reads = true, append(reads, &store.Read{Player: id, Partition: partition, All: true})
				}
			}
			if err := e.page(ctx, reads); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *exporter) page(ctx context.Context, reads []*store.Read) error {
	if len(reads) == 0 {
		return nil
	}
	e.Store.Load(ctx, reads)
	players := make([]*player, len(reads))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i, read := range reads {
		group.Go(func() (err error) {
			if players[i], err = e.player(ctx, read); err != nil {
				return fmt.Errorf("player %q: %w", read.Player, err)
			}
			return nil
		})
	}
	err := group.Wait()
	for _, p := range players {
		if err == nil && p != nil {
			err = e.write(line{Player: p})
		}
	}
	if e.Progress != nil {
		e.Progress(e.counts.Players)
	}
	return err
}

func (e *exporter) player(ctx context.Context, read *store.Read) (*player, error) {
	if read.Cold && e.Cold != nil {
		e.Cold.Peek(ctx, read)
	}
	if read.Err != nil || read.Rev == 0 {
		return nil, read.Err
	}
	p := &player{ID: read.Player, Rev: read.Rev, Fields: map[string]string{}, Undecodable: map[string][]byte{}}
	for _, field := range read.Fields {
		if plain, err := record.Unpack(field.Value); err == nil && utf8.Valid(plain) {
			p.Fields[field.Name] = string(plain)
		} else {
			p.Undecodable[field.Name] = field.Value
		}
	}
	// The timer follows from the header. A player whose header is damaged cannot be settled anyway.
	var records record.Player
	header := store.Field{Name: record.HeaderField, Value: []byte(p.Fields[record.HeaderField])}
	if records.Load(record.Read{Whole: true, Fields: []store.Field{header}}) == nil {
		var machine hfsm.Machine
		machine.Start(new(def.Catalog), &records, nil)
		p.WakeMs = machine.WakeMs()
	}

	pending, err := e.Store.Pending(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	for _, g := range pending {
		p.Grants = append(p.Grants, grant{g.ID, g.Seq, string(g.JSON)})
	}
	ids, err := e.Store.IDs(ctx, p.ID, e.nowMs)
	for _, id := range ids {
		p.IDs = append(p.IDs, eventID{id.Digest[:], id.UntilMs})
	}
	return p, err
}

func (e *exporter) eachEntry(ctx context.Context, outbox store.Outbox, visit func(store.Entry) error) error {
	for partition := range e.Store.Info().Partitions {
		err := store.EachPage(ctx, e.Store, outbox, partition, func(page []store.Entry) error {
			for _, entry := range page {
				if err := visit(entry); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return fmt.Errorf("the %s outbox: %w", outbox, err)
		}
	}
	return nil
}

// mail writes each waiting message as an entry of the outbox, from which the new store files it again.
func (e *exporter) mail(ctx context.Context) error {
	info, mail := e.Store.Info(), e.Store.Mail()
	if info.Format == 1 {
		return nil // its messages are all in the outbox
	}
	for cursor := ""; ; {
		waiting, next, err := mail.ListOwed(ctx, cursor, pagePlayers)
		if err != nil {
			return err
		}
		for _, one := range waiting {
			messages, err := mail.Pending(ctx, one.Player)
			if err != nil {
				return err
			}
			filed := entry{Outbox: store.MessageOutbox.String(), Partition: store.PartitionOf(one.Player, info.Partitions)}
			for _, message := range messages {
				filed.Lines = append(append(filed.Lines, message.JSON...), '\n')
			}
			if err := e.write(line{Entry: &filed}); err != nil {
				return err
			}
		}
		if next == "" {
			return nil
		}
		cursor = next
	}
}

func (e *exporter) outboxes(ctx context.Context) error {
	if err := e.mail(ctx); err != nil {
		return err
	}
	for _, outbox := range movedOutboxes {
		err := e.eachEntry(ctx, outbox, func(one store.Entry) error {
			return e.write(line{Entry: &entry{outbox.String(), one.Partition, one.Lines}})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sums adds to each sum the shares that are on their way to it, but not one that it has had and
// that only awaits its trim.
func (e *exporter) sums(ctx context.Context) error {
	type share struct {
		effect.Share
		partition int
		seq       int64
	}
	waiting, written := map[string][]share{}, map[string]bool{}
	err := e.eachEntry(ctx, store.TeamOutbox, func(one store.Entry) error {
		for text := range bytes.Lines(one.Lines) {
			s := share{partition: one.Partition, seq: one.Seq}
			if err := json.Unmarshal(text, &s.Share); err != nil {
				return err
			}
			waiting[s.Sum] = append(waiting[s.Sum], s)
		}
		return nil
	})
	write := func(stored store.Sum) error {
		if written[stored.Name] {
			return nil
		}
		for _, s := range waiting[stored.Name] {
			if s.seq > stored.Marks[s.partition] {
				stored.Total, stored.Keep = capped.Add(stored.Total, s.Amount), s.Keep
			}
		}
		written[stored.Name] = true
		return e.write(line{Sum: &sum{stored.Name, stored.Total, stored.Keep.Milliseconds()}})
	}
	if err == nil {
		err = e.Store.EachSum(ctx, write)
	}
	for name := range waiting {
		if err == nil {
			err = write(store.Sum{Name: name})
		}
	}
	return err
}
