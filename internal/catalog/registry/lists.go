package registry

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// Limits on lists, which every node holds in memory.
const (
	MaxLists    = 256
	MaxListIDs  = 10_000_000 // rows of one file
	MaxTotalIDs = 50_000_000
)

// An import gives up long before its chunks are taken for those of one that crashed.
const (
	importTimeout = time.Hour
	orphanAge     = 24 * time.Hour
)

// ListInfo describes an imported list.
type ListInfo struct {
	Name    string    `json:"name"`
	Players int       `json:"players"`
	Time    time.Time `json:"time"`
}

// list is an entry of the lists' index.
type list struct {
	ListInfo
	// Import keeps these chunks apart from equal ones of another import, so that deleting
	// a replaced list never takes them from a list that is being written.
	Import string `json:"import"`
	Chunks blob   `json:"chunks"`

	ids *idSet
	// replaces, if set, is the Import that the index must still hold for this one to take its place.
	replaces string
}

// noImport, as replaces, asks that the index hold no list of that name.
const noImport = "none"

func newImport(now time.Time) string { return fmt.Sprintf("%d-%s", now.Unix(), rand.Text()) }

func (l *list) prefix() string { return importPrefix + l.Import + "/" }

// shelf is the lists at one revision of their index. It is replaced whole.
type shelf struct {
	rev   int64
	lists map[string]*list
}

// Has reports whether a player is on a list. It neither blocks nor allocates.
func (r *Registry) Has(name, player string) bool {
	l := r.lists.Load().lists[name]
	return l != nil && l.ids.has(player)
}

// Lists describes the imported lists, by name.
func (r *Registry) Lists() []ListInfo {
	lists := r.lists.Load().lists
	infos := make([]ListInfo, 0, len(lists))
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		if name != def.AdmittedList {
			infos = append(infos, lists[name].ListInfo)
		}
	}
	return infos
}

// PutList replaces a list with the ids in a text or CSV file. If any row is bad, the old list stays.
func (r *Registry) PutList(ctx context.Context, name string, file io.Reader) (ListInfo, error) {
	return r.PutIDs(ctx, name, intake.Players(file))
}

// PutIDs is PutList for ids that have been read already.
func (r *Registry) PutIDs(ctx context.Context, name string, players iter.Seq2[string, error]) (ListInfo, error) {
	if name == "" || len(name) > event.MaxNameBytes || !utf8.ValidString(name) ||
		strings.ContainsFunc(name, unicode.IsControl) {
		return ListInfo{}, fault.New(fault.InvalidRequest,
			"a list's name is one line of 1 to %d bytes of UTF-8", event.MaxNameBytes)
	}
	if err := r.importing.take(ctx); err != nil {
		return ListInfo{}, err
	}
	defer r.importing.give()
	ids, err := collect(players)
	if err != nil {
		return ListInfo{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	now := r.opts.Now().UTC().Truncate(time.Second)
	l := &list{ListInfo: ListInfo{Name: name, Players: ids.len(), Time: now}, Import: newImport(now), ids: ids}
	if l.Chunks, err = r.putBlob(ctx, l.prefix(), ids.encode()); err != nil {
		return ListInfo{}, unavailable(err)
	}
	return l.ListInfo, unavailable(r.swapList(ctx, name, l))
}

// DeleteList forgets a list, which then admits nobody.
func (r *Registry) DeleteList(ctx context.Context, name string) error {
	return unavailable(r.swapList(ctx, name, nil))
}

func collect(players iter.Seq2[string, error]) (*idSet, error) {
	ids := &idSet{}
	for player, err := range players {
		if refusal, ok := errors.AsType[*fault.Error](err); ok {
			return nil, refusal
		} else if err != nil {
			return nil, fault.New(fault.InvalidRequest, "%v", err)
		}
		if ids.len() == MaxListIDs {
			return nil, fault.New(fault.LimitExceeded, "a list holds at most %d ids", MaxListIDs)
		}
		ids.add(player)
	}
	if ids.len() == 0 {
		return nil, fault.New(fault.InvalidRequest, "the file holds no ids; to empty a list, delete it")
	}
	ids.sort()
	return ids, nil
}

// swapList puts l in the index, or with nil takes the name out.
func (r *Registry) swapList(ctx context.Context, name string, l *list) error {
	for range maxSwaps {
		// The index is read, and no list loaded, so that a damaged list can be replaced.
		docs, err := r.opts.Docs.GetDocs(ctx, listsDoc)
		if err != nil {
			return fmt.Errorf("read the lists: %w", err)
		}
		stored, err := decode[map[string]*list](docs[0])
		if err != nil {
			return err
		}
		next, err := withList(stored, name, l)
		if err != nil {
			r.sweep(ctx, stored, l)
			return err
		}
		rev, err := r.putJSON(ctx, listsDoc, docs[0].Rev, next)
		if errors.Is(err, store.ErrConflict) {
			continue
		} else if err != nil {
			return err
		}
		r.sweep(ctx, next, stored[name])
		if r.shelve(ctx, &shelf{rev: rev, lists: next}) != nil {
			return r.Refresh(ctx)
		}
		return nil
	}
	return fault.New(fault.Busy, "other imports got in first %d times", maxSwaps)
}

func withList(stored map[string]*list, name string, l *list) (map[string]*list, error) {
	next := map[string]*list{}
	maps.Copy(next, stored)
	if l == nil {
		if stored[name] == nil || name == def.AdmittedList {
			return nil, fault.New(fault.NotFound, "there is no list %q", name)
		}
		delete(next, name)
		return next, nil
	}
	if l.replaces != "" && cmp.Or(stored[name], &list{Import: noImport}).Import != l.replaces {
		return nil, errReplaced
	}
	next[name] = l
	total := 0
	for _, each := range next {
		total += each.Players
	}
	if len(next) > MaxLists || total > MaxTotalIDs {
		return nil, fault.New(fault.LimitExceeded, "that makes %d lists of %d ids in all; the limits are %d and %d",
			len(next), total, MaxLists, MaxTotalIDs)
	}
	return next, nil
}

// sweep deletes the chunks of a list that is done with, and of imports that never finished.
// What it misses, a later sweep finds.
func (r *Registry) sweep(ctx context.Context, live map[string]*list, done *list) {
	inUse := map[string]bool{}
	for _, l := range live {
		inUse[l.Import] = true
	}
	names, err := r.opts.Docs.ListDocs(ctx, importPrefix)
	for _, name := range names {
		id, _, _ := strings.Cut(strings.TrimPrefix(name, importPrefix), "/")
		began, _, _ := strings.Cut(id, "-")
		seconds, badName := strconv.ParseInt(began, 10, 64)
		orphan := badName == nil && r.opts.Now().Sub(time.Unix(seconds, 0)) > orphanAge
		if err == nil && !inUse[id] && (orphan || done != nil && done.Import == id) {
			err = r.overwrite(ctx, name, nil)
		}
	}
	if err != nil {
		r.opts.Log.Warn("cannot delete the chunks of old lists", "error", err)
	}
}

func (r *Registry) followLists(ctx context.Context, doc store.Doc) error {
	for doc.Rev > r.lists.Load().rev {
		lists, err := decode[map[string]*list](doc)
		if err != nil {
			return err
		}
		if err = r.shelve(ctx, &shelf{rev: doc.Rev, lists: lists}); err == nil {
			break
		}
		// Chunks vanish when their list is replaced, and then there is a newer index to follow.
		docs, again := r.opts.Docs.GetDocs(ctx, listsDoc)
		if again != nil || docs[0].Rev == doc.Rev {
			return err
		}
		doc = docs[0]
	}
	return nil
}

// shelve loads the lists that are not in memory and makes next live, unless a newer shelf got there first.
func (r *Registry) shelve(ctx context.Context, next *shelf) error {
	for name, l := range next.lists {
		if held := r.lists.Load().lists[name]; held != nil && slices.Equal(held.Chunks, l.Chunks) {
			l.ids = held.ids
		}
		if l.ids != nil {
			continue
		}
		data, err := r.getBlob(ctx, l.prefix(), l.Chunks)
		if err == nil {
			l.ids, err = decodeIDSet(data)
		}
		if err != nil {
			return fmt.Errorf("list %q: %w", name, err)
		}
	}
	for {
		if live := r.lists.Load(); live.rev >= next.rev || r.lists.CompareAndSwap(live, next) {
			return nil
		}
	}
}
