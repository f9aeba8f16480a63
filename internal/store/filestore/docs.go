package filestore

import (
	"context"
	"time"

	"github.com/questd/questd/internal/store"
)

// GetDocs implements store.Docs.
func (s *Store) GetDocs(ctx context.Context, names ...string) ([]store.Doc, error) {
	docs := make([]store.Doc, len(names))
	err := s.read(ctx, func(c *session) {
		for i, name := range names {
			doc := &docs[i]
			doc.Name = name
			if c.query(`SELECT rev, data FROM docs WHERE name = ?`, name).one(&doc.Rev, &doc.Data) {
				doc.Data = present(doc.Data)
			}
		}
	})
	return docs, err
}

// PutDoc implements store.Docs.
func (s *Store) PutDoc(ctx context.Context, doc store.Doc) (int64, error) {
	var rev int64
	var conflict bool
	err := s.write(ctx, func(c *session) {
		rev = 0
		c.query(`SELECT rev FROM docs WHERE name = ?`, doc.Name).one(&rev)
		conflict = doc.Rev != store.AnyRev && doc.Rev != rev
		if conflict {
			return
		}
		// A new document starts above every deleted one, so that no name has the same revision twice.
		if doc.Data == nil {
			c.exec(`DELETE FROM docs WHERE name = ?`, doc.Name)
			c.exec(`UPDATE info SET doc_floor = max(doc_floor, ?)`, rev)
			rev = 0
			return
		}
		if rev == 0 {
			c.query(`SELECT doc_floor FROM info`).one(&rev)
		}
		rev++
		c.exec(`REPLACE INTO docs VALUES (?, ?, ?)`, doc.Name, rev, doc.Data)
	})
	switch {
	case err != nil:
		return 0, err
	case conflict:
		return 0, store.ErrConflict
	}
	return rev, nil
}

// ListDocs implements store.Docs.
func (s *Store) ListDocs(ctx context.Context, prefix string) (names []string, err error) {
	err = s.read(ctx, func(c *session) {
		var name string
		// No UTF-8 text holds the byte 0xff.
		rows := c.query(`SELECT name FROM docs WHERE name >= ? AND name < ? ORDER BY name`, prefix, prefix+"\xff")
		for rows.next(&name) {
			names = append(names, name)
		}
	})
	return names, err
}

// Lease implements store.Docs.
func (s *Store) Lease(_ context.Context, owner string, ttl time.Duration, names ...string) ([]bool, error) {
	select {
	case <-s.closing:
		return nil, errClosed
	default:
	}
	held := make([]bool, len(names))
	for i, name := range names {
		if ttl > 0 {
			held[i] = s.leases.take(name, owner, ttl)
		} else {
			s.leases.free(name, owner)
		}
	}
	return held, nil
}
