package transfer

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/questd/questd/internal/admin/upgrade"
	"github.com/questd/questd/internal/model/record"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/jsondoc"
)

// unfinishedDoc exists from an import's first write to its last, and names the export.
const unfinishedDoc = "import/unfinished"

// importedSeq comes before every entry of an outbox, so a sum takes its import once, and all real shares after it.
const importedSeq = 0

// CheckWhole refuses a store whose import did not finish: its missing players would be paid as new ones.
func CheckWhole(ctx context.Context, docs store.Docs) error {
	found, err := docs.GetDocs(ctx, unfinishedDoc)
	if err == nil && found[0].Rev != 0 {
		return errors.New("an import into this store has not finished; run questd store import again with the same file")
	}
	return err
}

// Inspect reads a whole export, and describes the store that it came from, and what it holds.
func Inspect(file io.Reader) (source store.Info, counts Counts, err error) {
	counts, err = read(file, func(l *line) error {
		if l.Head != nil {
			source = l.Head.Store
		}
		return nil
	})
	return source, counts, err
}

type importer struct {
	store    store.Movable
	progress func(players int)
	head     *head
	resumed  bool
	writes   []*store.Write
	shares   []store.Share
	players  int
}

// Import fills an empty store from an export. If it fails, a second run with the same file goes on.
// The store takes the export's secret, keeps its own id, and may take over what belonged to its source.
func Import(ctx context.Context, file io.Reader, into store.Movable, progress func(players int)) (Counts, error) {
	im := &importer{store: into, progress: progress}
	counts, err := read(file, func(l *line) error { return im.take(ctx, l) })
	if err == nil {
		err = im.flush(ctx)
	}
	if err == nil {
		err = im.inherit(ctx)
	}
	if err == nil {
		err = jsondoc.Delete(ctx, into, unfinishedDoc)
	}
	return counts, err
}

func (im *importer) take(ctx context.Context, l *line) (err error) {
	partitions := im.store.Info().Partitions
	switch {
	case l.Player != nil:
		im.writes = append(im.writes, l.Player.write(partitions))
	case l.Sum != nil:
		im.shares = append(im.shares, store.Share{
			Sum: l.Sum.Name, Seq: importedSeq, Amount: l.Sum.Total, Keep: time.Duration(l.Sum.KeepMs) * time.Millisecond,
		})
	case l.Doc != nil:
		_, err = im.store.PutDoc(ctx, store.Doc{Name: l.Doc.Name, Rev: store.AnyRev, Data: l.Doc.Data})
	case l.Entry != nil: // a second run posts it twice; its lines carry their ids
		_, err = im.store.PostOutbox(ctx, movedOutboxes[outboxNamed(l.Entry.Outbox)],
			l.Entry.Partition%partitions, l.Entry.Lines)
	default:
		err = im.begin(ctx, l.Head)
	}
	if err == nil && len(im.writes)+len(im.shares) >= pagePlayers {
		err = im.flush(ctx)
	}
	return err
}

func (im *importer) begin(ctx context.Context, h *head) error {
	mark := fmt.Appendf(nil, "%s %s", h.Store.ID, h.Time.Format(time.RFC3339Nano))
	found, err := im.store.GetDocs(ctx, unfinishedDoc)
	if err != nil {
		return err
	}
	im.resumed = found[0].Rev != 0
	if im.resumed && !bytes.Equal(found[0].Data, mark) {
		return errors.New("this store holds part of another export; finish that import, or use a new store")
	}
	if !im.resumed {
		names, err := im.store.ListDocs(ctx, "")
		backlog, failed := im.store.Backlog(ctx, time.Now().UnixMilli())
		if err := cmp.Or(err, failed); err != nil {
			return err
		}
		if len(names) > 0 || backlog.Players > 0 {
			return errors.New(
				"this store has been used; import into a new one, under another --redis-prefix or in another --data")
		}
	}
	im.head = h
	if err := upgrade.Raise(ctx, im.store, time.Now); err != nil || im.resumed { // an older release may have made it
		return err
	}
	_, err = im.store.PutDoc(ctx, store.Doc{Name: unfinishedDoc, Data: mark})
	return err
}

// inherit comes last, because what format 1 remembered depends on the catalog.
func (im *importer) inherit(ctx context.Context) (err error) {
	source := im.head.Store
	if source.Format < store.Format {
		if source.FormerDedupe, err = upgrade.FormerDedupe(ctx, im.store, im.head.Time); err != nil {
			return err
		}
	}
	source.Sources = append(source.Sources, source.ID)
	if im.store.Info().TestClock && !source.TestClock {
		source.Sources, source.Replaced = nil, nil // a copy for testing must not take over the real store's databases
	}
	return im.store.Inherit(ctx, source)
}

// write takes the revision for the last activity: it is the time of the last commit.
func (p *player) write(partitions int) *store.Write {
	w := &store.Write{
		Player: p.ID, Partition: store.PartitionOf(p.ID, partitions), Fence: store.Unchanged,
		Rev: p.Rev, ActiveMs: p.Rev, SetWake: p.WakeMs != 0, WakeMs: p.WakeMs,
	}
	for name, plain := range p.Fields {
		w.Fields = append(w.Fields, store.Field{Name: name, Value: record.Pack([]byte(plain))})
	}
	for name, value := range p.Undecodable {
		w.Fields = append(w.Fields, store.Field{Name: name, Value: value})
	}
	for _, g := range p.Grants {
		w.Grants = append(w.Grants, store.Grant{ID: g.ID, Seq: g.Seq, JSON: []byte(g.JSON)})
	}
	for _, id := range p.IDs {
		w.IDs = append(w.IDs, store.ID{Digest: store.IDDigest(id.Digest), UntilMs: id.UntilMs})
	}
	return w
}

func (im *importer) flush(ctx context.Context) error {
	if len(im.writes) > 0 {
		im.store.Commit(ctx, rand.Text(), time.Now().UnixMilli(), im.writes)
	}
	for _, w := range im.writes {
		switch {
		case w.Result == store.Committed, w.Result == store.Fenced && im.resumed: // the earlier run wrote the player whole
		case w.Result == store.OutOfMemory:
			return errors.New("the store is out of memory or disk space; make room and run the import again")
		case w.Result == store.Fenced:
			return fmt.Errorf("player %q is in the store already; is a server running on it?", w.Player)
		default:
			return fmt.Errorf("player %q was not written: %w", w.Player,
				cmp.Or(w.Err, errors.New("it is over a limit of the store")))
		}
	}
	im.players += len(im.writes)
	im.progress(im.players)
	shares := im.shares
	im.writes, im.shares = nil, nil
	if len(shares) == 0 {
		return nil
	}
	return im.store.AddShares(ctx, 0, shares)
}
