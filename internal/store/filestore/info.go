package filestore

import (
	"context"
	"encoding/json"

	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// Info implements store.Store.
func (s *Store) Info() store.Info { return s.info }

func readOrCreate(c *session, fresh store.Info) (info store.Info) {
	var text []byte
	if c.query(`SELECT name FROM sqlite_schema WHERE name = 'info'`).one(&text) {
		c.query(`SELECT json FROM info`).one(&text)
		c.fail(json.Unmarshal(text, &info))
		if info.Format == store.Format {
			c.exec(format2Schema)
		}
		return info
	}
	c.exec(schema)
	c.exec(format2Schema)
	c.exec(`INSERT INTO info (json) VALUES (?)`, string(jsonout.Must(fresh)))
	return fresh
}

// RaiseFormat implements store.Store. The folder's lock keeps old nodes out.
func (s *Store) RaiseFormat(ctx context.Context, former store.FormerDedupe) error {
	if s.info.Format == store.Format {
		return nil
	}
	if err := s.write(ctx, func(c *session) { c.exec(format2Schema) }); err != nil {
		return err
	}
	raised := s.info
	raised.Format, raised.FormerDedupe = store.Format, former
	return s.putInfo(ctx, raised)
}

// Inherit implements store.Movable.
func (s *Store) Inherit(ctx context.Context, from store.Info) error {
	return s.putInfo(ctx, s.info.Inheriting(from))
}

func (s *Store) putInfo(ctx context.Context, info store.Info) error {
	err := s.write(ctx, func(c *session) { c.exec(`UPDATE info SET json = ?`, string(jsonout.Must(info))) })
	if err == nil {
		s.info = info
	}
	return err
}
