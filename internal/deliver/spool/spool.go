// Package spool is a bounded queue of lines on disk, which survives a crash.
package spool

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	segmentBytes = 4 << 20
	extension    = ".spool"
	lockName     = "lock"
	maxSlots     = 256 // processes that share one folder
)

// ErrFull says that the records would take the spool past its limit.
var ErrFull = errors.New("the spool is full")

// Spool takes Appends from many goroutines, and is read by one.
// Each process has a numbered subfolder, so several may share a folder.
type Spool struct {
	dir   string
	limit int64
	lock  *flock.Flock

	mu       sync.Mutex
	segments []segment // oldest first
	open     *os.File  // the last segment, while it takes more
	bytes    int64
}

// segment is a file, whose name begins with the time of its first record.
type segment struct {
	name  string
	bytes int64
}

// Open takes a subfolder of root, and moves into it what processes that have ended left in theirs.
func Open(root string, limit int64) (*Spool, error) {
	s := &Spool{limit: limit}
	for slot := 0; s.lock == nil; slot++ {
		if slot == maxSlots {
			return nil, fmt.Errorf("%d processes use the spool in %s already", maxSlots, root)
		}
		s.dir = filepath.Join(root, strconv.Itoa(slot))
		if err := os.MkdirAll(s.dir, 0o700); err != nil {
			return nil, err
		}
		lock := flock.New(filepath.Join(s.dir, lockName))
		if held, err := lock.TryLock(); err != nil {
			return nil, err
		} else if held {
			s.lock = lock
		}
	}
	_ = os.Remove(filepath.Join(s.dir, draftName)) // only a crash leaves one
	if err := errors.Join(s.adopt(), s.list(), syncDir(root), syncDir(filepath.Dir(root))); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	return s, nil
}

// adopt moves the segments of processes that have ended into this one's subfolder.
func (s *Spool) adopt() error {
	err := s.eachAbandoned(func(path string) error { return os.Rename(path, filepath.Join(s.dir, filepath.Base(path))) })
	return errors.Join(err, syncDir(s.dir))
}

// eachAbandoned visits the segments in the subfolders that no live process holds.
func (s *Spool) eachAbandoned(visit func(path string) error) error {
	root := filepath.Dir(s.dir)
	slots, err := os.ReadDir(root)
	for _, slot := range slots {
		if dir := filepath.Join(root, slot.Name()); slot.IsDir() && dir != s.dir {
			err = errors.Join(err, visitIfAbandoned(dir, visit))
		}
	}
	return err
}

func visitIfAbandoned(dir string, visit func(path string) error) error {
	if files, err := segmentsIn(dir); len(files) == 0 {
		return err
	}
	lock := flock.New(filepath.Join(dir, lockName))
	defer lock.Close()
	if held, err := lock.TryLock(); err != nil || !held {
		return err
	}
	_ = os.Remove(filepath.Join(dir, draftName)) // only a crash leaves one
	files, err := segmentsIn(dir)
	for _, file := range files {
		err = errors.Join(err, visit(filepath.Join(dir, file.Name())))
	}
	return err
}

func segmentsIn(dir string) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(dir)
	return slices.DeleteFunc(files, func(f fs.DirEntry) bool {
		return !f.Type().IsRegular() || filepath.Ext(f.Name()) != extension
	}), err
}

func (s *Spool) list() error {
	files, err := segmentsIn(s.dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		size, err := inspect(filepath.Join(s.dir, file.Name()))
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(s.dir, file.Name()), err)
		}
		s.segments, s.bytes = append(s.segments, segment{file.Name(), size}), s.bytes+size
	}
	return nil
}

func inspect(path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 2*int64(len(header))))
	if err = errors.Join(err, checkFormat(head)); err != nil {
		return 0, err
	}
	return file.Seek(0, io.SeekEnd)
}

// Append returns once the records are on disk. After an error some of them may be.
// A line break within a record becomes a space.
func (s *Spool) Append(records [][]byte) error {
	buf := []byte(header)
	for _, record := range records {
		buf = appendRecord(buf, record)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// An empty spool takes any one batch, or a batch above the limit could never pass.
	if s.bytes > 0 && s.bytes+int64(len(buf)) > s.limit {
		return ErrFull
	}
	if s.open != nil {
		buf = buf[len(header):]
	} else if err := s.begin(); err != nil {
		return err
	}
	last := &s.segments[len(s.segments)-1]
	n, err := s.open.Write(buf)
	last.bytes, s.bytes = last.bytes+int64(n), s.bytes+int64(n)
	if err == nil {
		err = s.open.Sync()
	}
	// Nothing may follow a torn record.
	if err != nil || last.bytes >= segmentBytes {
		err = errors.Join(err, s.seal())
	}
	// A full disk must not be left an empty file by every try.
	if last.bytes == 0 && os.Remove(filepath.Join(s.dir, last.name)) == nil {
		s.segments = s.segments[:len(s.segments)-1]
	}
	return err
}

func (s *Spool) begin() error {
	name := fmt.Sprintf("%019d-%s%s", time.Now().UnixNano(), rand.Text()[:8], extension)
	file, err := os.OpenFile(filepath.Join(s.dir, name), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	if err := syncDir(s.dir); err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	s.open, s.segments = file, append(s.segments, segment{name: name})
	return nil
}

func (s *Spool) seal() (err error) {
	if s.open != nil {
		err, s.open = s.open.Close(), nil
	}
	return err
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot, and its file system journals names
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Batch is the oldest part of a spool, a few MiB at most.
type Batch struct {
	Records [][]byte
	// Damaged are the lines whose checksum is wrong, with that checksum.
	Damaged [][]byte
}

// Head returns the oldest records, the same ones until Drop, or nil if the spool is empty.
func (s *Spool) Head() (*Batch, error) {
	s.mu.Lock()
	if len(s.segments) == 0 {
		s.mu.Unlock()
		return nil, nil
	}
	if len(s.segments) == 1 {
		_ = s.seal() // all of it has been synced
	}
	path := filepath.Join(s.dir, s.segments[0].name)
	s.mu.Unlock()

	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // a file that somebody removed must not block the rest
		return nil, err
	}
	var batch Batch
	if batch.Records, batch.Damaged, err = parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &batch, nil
}

// Drop removes the batch that Head returned.
func (s *Spool) Drop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := os.Remove(filepath.Join(s.dir, s.segments[0].name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.segments, s.bytes = s.segments[1:], s.bytes-s.segments[0].bytes
	return nil
}

// Size returns the bytes on disk, and for how long the oldest have waited.
func (s *Spool) Size() (bytes int64, age time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.segments) > 0 {
		digits, _, _ := strings.Cut(s.segments[0].name, "-")
		if nanos, err := strconv.ParseInt(digits, 10, 64); err == nil {
			age = time.Since(time.Unix(0, nanos))
		}
	}
	return s.bytes, age
}

// Close frees the subfolder, and leaves the records for the next Open.
func (s *Spool) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.seal(), s.lock.Close())
}
