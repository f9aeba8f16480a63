package filestore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/questd/questd/internal/model/rescue"
)

const (
	beginRead  = "BEGIN"
	beginWrite = "BEGIN IMMEDIATE"
)

// session is a connection with its prepared statements. After an error it does nothing until the
// transaction ends, which is then rolled back, so its users need not check each step.
type session struct {
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
	err      error
}

func (c *session) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *session) transact(begin string, body func(*session)) error {
	c.exec(begin)
	if err := rescue.Run("the embedded store", func() { body(c) }); err != nil {
		c.err = err
	}
	c.exec("COMMIT")
	err := c.err
	if err != nil {
		c.err = nil
		c.exec("ROLLBACK") // fails if SQLite has rolled back by itself
		c.err = nil
	}
	return err
}

func (c *session) prepare(text string) *sql.Stmt {
	if c.err != nil {
		return nil
	}
	stmt := c.prepared[text]
	if stmt == nil {
		stmt, c.err = c.conn.PrepareContext(context.Background(), text)
		if c.err == nil {
			c.prepared[text] = stmt
		}
	}
	return stmt
}

// exec runs a statement and returns how many rows it changed.
func (c *session) exec(text string, args ...any) (changed int64) {
	stmt := c.prepare(text)
	if stmt == nil {
		return 0
	}
	var result sql.Result
	result, c.err = stmt.Exec(args...)
	if c.err == nil {
		changed, c.err = result.RowsAffected()
	}
	return changed
}

// cursor is the rows of a query. Call one, or next until it is false.
type cursor struct {
	session *session
	rows    *sql.Rows
}

func (c *session) query(text string, args ...any) cursor {
	r := cursor{session: c}
	if stmt := c.prepare(text); stmt != nil {
		r.rows, c.err = stmt.Query(args...)
	}
	return r
}

func (r cursor) next(dest ...any) bool {
	if r.rows == nil {
		return false
	}
	if r.rows.Next() {
		err := r.rows.Scan(dest...)
		if err == nil {
			return true
		}
		r.session.fail(err)
	}
	r.session.fail(errors.Join(r.rows.Err(), r.rows.Close()))
	return false
}

// one reads the first row, if there is one.
func (r cursor) one(dest ...any) bool {
	found := r.next(dest...)
	if found {
		r.session.fail(r.rows.Close())
	}
	return found
}

func (c *session) close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.conn.Close())
}

// present keeps an empty blob, which the driver reads as nil, apart from an absent one.
func present(blob []byte) []byte {
	if blob == nil {
		return []byte{}
	}
	return blob
}
