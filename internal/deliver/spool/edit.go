package spool

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// draftName is a segment while it is being rewritten.
const draftName = "draft"

// Edit shows edit every record, also a damaged or torn one, and keeps what it returns: nil drops the record.
// It also covers what processes that have ended left in their subfolders. Appends wait meanwhile.
func (s *Spool) Edit(edit func(record []byte) []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.seal(); err != nil {
		return err
	}
	for i := range s.segments {
		shrunk, err := editSegment(filepath.Join(s.dir, s.segments[i].name), edit)
		if err != nil {
			return err
		}
		s.segments[i].bytes -= shrunk
		s.bytes -= shrunk
	}
	return s.eachAbandoned(func(path string) error {
		_, err := editSegment(path, edit)
		return err
	})
}

// editSegment replaces the file in one step, if any record changes.
func editSegment(path string, edit func([]byte) []byte) (shrunk int64, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err := errors.Join(err, checkFormat(data)); err != nil {
		return 0, err
	}
	edited, changed := []byte(header), false
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(header))) {
		record := bytes.TrimSuffix(line, []byte{'\n'})
		if len(record) >= sumBytes && bytes.HasPrefix(record, appendSum(nil, record[sumBytes:])) {
			record = record[sumBytes:]
		}
		switch kept := edit(record); {
		case bytes.Equal(kept, record):
			edited = append(edited, line...)
		case kept == nil:
			changed = true
		default:
			edited, changed = appendRecord(edited, kept), true
		}
	}
	if !changed {
		return 0, nil
	}
	if err := replace(path, edited); err != nil {
		return 0, err
	}
	return int64(len(data) - len(edited)), nil
}

func replace(path string, data []byte) error {
	dir := filepath.Dir(path)
	draft, err := os.OpenFile(filepath.Join(dir, draftName), os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return errors.Join(os.Rename(draft.Name(), path), syncDir(dir))
}
