// Package intake reads events, lists of players and tables, from requests and from files as people save them.
package intake

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"iter"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// MaxEventBytes bounds the text of one event or row. The largest legal event, fully escaped, is half of it.
const MaxEventBytes = 1 << 20

// Item is one event of an input, or the reason why it cannot be read.
type Item struct {
	Event event.Event
	Line  int // where it starts, from 1
	Err   *fault.Error
	Fatal bool // nothing after it can be read; it is the last Item
}

// Options say how to read a file.
type Options struct {
	Name      string         // its extension .csv or .tsv, or .json, .jsonl or .ndjson, fixes the format
	Zone      *time.Location // of CSV times with no offset; nil means UTC
	DateOrder string         // "dmy" or "mdy", for CSV dates such as 01/02/2027; empty refuses the ambiguous ones
}

// JSON reads one event, an array of events, or JSON Lines.
func JSON(r io.Reader) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		readJSON(newInput(Text(r)), yield)
	}
}

// File reads what JSON does, or CSV.
func File(r io.Reader, opts Options) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		in := newInput(&lineFeeds{r: Text(r)})
		checked := func(item Item) bool {
			if ev := &item.Event; item.Err == nil {
				item.Err = cmp.Or(checkVisible("player", ev.Player), checkVisible("id", ev.ID), checkVisible("attr", ev.Attr))
			}
			return yield(item)
		}
		if isJSON(in, opts.Name) {
			readJSON(in, checked)
		} else {
			readCSV(in, opts, checked)
		}
	}
}

// checkVisible refuses an id from a file that looks like another. A plain space shows inside JSON's quotes, and
// over the API any id is taken as it is sent.
func checkVisible(name, id string) *fault.Error {
	if event.TrimUnseen(id) == strings.Trim(id, " ") && !strings.ContainsFunc(id, func(r rune) bool { return r < ' ' }) {
		return nil
	}
	return invalid("%s %+.48q has an invisible character in it; remove that", name, id)
}

func isJSON(in *input, name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json", ".jsonl", ".ndjson":
		return true
	case ".csv", ".tsv":
		return false
	}
	head, _ := in.Peek(in.Size()) // a failed read fails again, for the reader that reports it
	text := strings.TrimSpace(string(head))
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// Text drops a byte-order mark and decodes UTF-16. Other bytes pass unchanged, so that bad ones can be refused.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// lineFeeds turns CRLF and a lone CR into LF.
type lineFeeds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineFeeds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !l.afterCR {
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}

// input is buffered text that counts the lines it has passed.
type input struct {
	*bufio.Reader
	lines int
	long  []byte
}

func newInput(r io.Reader) *input { return &input{Reader: bufio.NewReader(r)} }

// line returns the next line, which is valid until the next call. One above MaxEventBytes is cut
// somewhere past that size. A line that a failed read cut short is not returned.
func (in *input) line() ([]byte, error) {
	text, err := in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		in.long = append(in.long[:0], text...)
		for errors.Is(err, bufio.ErrBufferFull) {
			text, err = in.ReadSlice('\n')
			in.long = appendBounded(in.long, text)
		}
		text = in.long
	}
	if err != nil && (!errors.Is(err, io.EOF) || len(text) == 0) {
		return nil, err
	}
	in.lines++
	return text, nil
}

// appendBounded stops growing dst once it is plainly too long.
func appendBounded(dst, more []byte) []byte {
	if len(dst) > MaxEventBytes {
		return dst
	}
	return append(dst, more...)
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidRequest, format, args...)
}

func tooLong(what string) *fault.Error {
	return fault.New(fault.LimitExceeded, "the %s is longer than %d bytes", what, MaxEventBytes)
}

// unreadable explains a failed read.
func unreadable(err error) *fault.Error {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal
	}
	if big, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fault.New(fault.LimitExceeded, "the body is longer than %d bytes", big.Limit)
	}
	return invalid("cannot read the input: %v", err)
}
