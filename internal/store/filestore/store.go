// Package filestore is the embedded store: one SQLite file, held by one process.
package filestore

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore/sqlitefile"
)

const (
	fileName    = "questd.db"
	lockName    = "questd.lock"
	readerCount = 4
)

var (
	//go:embed schema.sql
	schema string
	//go:embed format2.sql
	format2Schema string
)

var errClosed = errors.New("the store is closed")

// Options configure a store. Zero values mean the defaults.
type Options struct {
	Dir          string
	Partitions   int
	TestClock    bool // for a store that does not exist yet
	Limits       store.Limits
	JournalBytes int  // of changes that are not folded into their players yet
	Volatile     bool // keep everything in memory, and ignore Dir
}

// Store is a store.Store in a file.
type Store struct {
	queue // of grants

	info   store.Info
	limits store.Limits

	dirLock  *flock.Flock
	db       *sql.DB
	sessions []*session
	writer   chan *session // holds the one session that writes while it is idle
	readers  chan *session
	jobs     chan *job

	journal      *journal
	journalBytes int

	locks    lockTable
	leases   lockTable
	tallies  *tallies
	sweptTo  idKey
	scrubber sqlitefile.Scrubber
	full     atomic.Bool // a write found the disk full

	closing    chan struct{}
	background sync.WaitGroup
	close      func() error
}

var _ store.Store = (*Store)(nil)

// Open opens the store in opts.Dir, and creates it if there is none.
func Open(ctx context.Context, opts Options) (*Store, error) {
	s := &Store{
		limits:       opts.Limits.OrDefaults(),
		writer:       make(chan *session, 1),
		jobs:         make(chan *job),
		journal:      newJournal(),
		journalBytes: cmp.Or(opts.JournalBytes, defaultJournalBytes),
		tallies:      newTallies(),
		closing:      make(chan struct{}),
	}
	if err := s.open(ctx, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("open the store in %q: %w", opts.Dir, err), s.release())
	}
	s.scrubber.Read, s.scrubber.Write = s.lend(s.readers), s.lend(s.writer)
	s.queue = s.grantQueue()
	s.close = sync.OnceValue(s.shutDown)
	s.background.Go(s.writeLoop)
	s.background.Go(s.sweepLoop)
	return s, nil
}

func (s *Store) open(ctx context.Context, opts Options) error {
	fresh, err := store.NewInfo(opts.Partitions)
	if err != nil {
		return err
	}
	fresh.TestClock = opts.TestClock
	dsn := ":memory:"
	if !opts.Volatile {
		if dsn, err = s.holdDir(opts.Dir); err != nil {
			return err
		}
	}
	if s.db, err = sql.Open("sqlite", dsn); err != nil {
		return err
	}
	// fullfsync, because a plain fsync on macOS leaves the data in the drive's cache.
	writer, err := s.connect(ctx, `PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;
		PRAGMA secure_delete=ON; PRAGMA cache_size=-32768;
		PRAGMA wal_autocheckpoint=8192; PRAGMA journal_size_limit=67108864`)
	if err != nil {
		return err
	}
	if err := writer.transact(beginWrite, func(c *session) { s.info = readOrCreate(c, fresh) }); err != nil {
		return err
	}
	if err := s.info.Check(opts.Partitions); err != nil {
		return err
	}
	if err := sqlitefile.Adopt(ctx, writer.conn); err != nil {
		return err
	}
	if err := writer.transact(beginRead, s.replayJournal); err != nil {
		return err
	}
	s.writer <- writer
	if opts.Volatile {
		s.readers = s.writer // a database in memory has only one connection
		return nil
	}
	s.readers = make(chan *session, readerCount)
	for range readerCount {
		reader, err := s.connect(ctx, `PRAGMA query_only=ON`)
		if err != nil {
			return err
		}
		s.readers <- reader
	}
	return nil
}

// holdDir takes the folder for this process, and returns the database's URI.
func (s *Store) holdDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("no folder is named")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	s.dirLock = flock.New(filepath.Join(dir, lockName))
	if held, err := s.dirLock.TryLock(); err != nil {
		return "", err
	} else if !held {
		return "", errors.New("it is in use by another questd: stop that one, or give each its own --data")
	}
	path := filepath.Join(dir, fileName)
	return sqlitefile.URI(path, ""), sqlitefile.Create(path)
}

func (s *Store) connect(ctx context.Context, pragmas string) (*session, error) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c := &session{conn: conn, prepared: map[string]*sql.Stmt{}}
	s.sessions = append(s.sessions, c)
	_, err = conn.ExecContext(ctx, `PRAGMA busy_timeout=2000; `+pragmas)
	return c, err
}

// Ping implements store.Store.
func (s *Store) Ping(ctx context.Context) error {
	return s.read(ctx, func(c *session) { c.query(`SELECT count(*) FROM info`).one(new(int)) })
}

// Close waits for the calls under way, and frees the folder.
func (s *Store) Close() error { return s.close() }

func (s *Store) shutDown() error {
	close(s.closing)
	s.background.Wait()
	for range cap(s.readers) {
		<-s.readers
	}
	if s.writer != s.readers {
		<-s.writer // a scrub may have it
	}
	return s.release()
}

func (s *Store) release() (err error) {
	for _, c := range s.sessions {
		err = errors.Join(err, c.close())
	}
	if s.db != nil {
		err = errors.Join(err, s.db.Close())
	}
	if s.dirLock != nil {
		err = errors.Join(err, s.dirLock.Close())
	}
	return err
}
