package record

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/def"
)

// scanner reads the compact JSON that this package writes. Every event decodes a record or two,
// and reflection would cost more than all the rest of its work. After an error it only yields zeros.
type scanner struct {
	text string
	at   int
	err  error
}

func (s *scanner) fail(want string) {
	if s.err == nil {
		s.err = fmt.Errorf("byte %d: expected %s", s.at, want)
	}
	s.at = len(s.text)
}

// peek returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.at < len(s.text) && s.text[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *scanner) expect(c byte) {
	if !s.take(c) {
		s.fail(strconv.QuoteRune(rune(c)))
	}
}

// first opens a list or an object and reports whether it has a member; next does so for the later ones.
func (s *scanner) first(open, end byte) bool {
	s.expect(open)
	return s.err == nil && !s.take(end)
}

func (s *scanner) next(end byte) bool {
	if s.take(',') {
		return true
	}
	s.expect(end)
	return false
}

func (s *scanner) key() string {
	key := s.string()
	s.expect(':')
	return key
}

func (s *scanner) string() string {
	start := s.at
	s.expect('"')
	for escaped := false; s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '\\':
			escaped = true
			s.at++
		case '"':
			s.at++
			if !escaped {
				return s.text[start+1 : s.at-1]
			}
			return s.unescape(s.text[start:s.at])
		}
	}
	s.fail("the end of a string")
	return ""
}

func (s *scanner) unescape(quoted string) (text string) {
	if json.Unmarshal([]byte(quoted), &text) != nil {
		s.fail("a string")
	}
	return text
}

func (s *scanner) int() int64 {
	const safeDigits = 18 // so many cannot overflow
	start, n := s.at, int64(0)
	negative := s.take('-')
	for s.at < len(s.text) && s.text[s.at]-'0' <= 9 {
		n = 10*n + int64(s.text[s.at]-'0')
		s.at++
	}
	if !negative && s.at > start && s.at-start <= safeDigits {
		return n
	}
	n, err := strconv.ParseInt(s.text[start:s.at], 10, 64)
	if err != nil {
		s.fail("a whole number")
		return 0
	}
	return n
}

// upTo reads a number that must lie between 0 and most.
func (s *scanner) upTo(most int64) int64 {
	n := s.int()
	if n < 0 || n > most {
		s.fail("a number from 0 to " + strconv.FormatInt(most, 10))
		return 0
	}
	return n
}

// list reads a list of just so many numbers.
func (s *scanner) list(numbers ...*int64) {
	s.expect('[')
	for i, n := range numbers {
		if i > 0 {
			s.expect(',')
		}
		*n = s.int()
	}
	s.expect(']')
}

func (s *scanner) day() def.Day { return s.checkDay(s.int()) }

func (s *scanner) checkDay(n int64) def.Day {
	const lastDay = 3_000_000 // in the year 10183
	if n < 0 || n > lastDay {
		s.fail("a day")
		return 0
	}
	return def.Day(n)
}

func (s *scanner) flag() bool { return s.upTo(1) == 1 }

// raw reads a free-form value.
func (s *scanner) raw() (value json.RawMessage) {
	decoder := json.NewDecoder(strings.NewReader(s.text[s.at:]))
	if decoder.Decode(&value) != nil {
		s.fail("a value")
		return nil
	}
	s.at += int(decoder.InputOffset())
	return value
}

func (s *scanner) end() error {
	if s.at != len(s.text) {
		s.fail("the end")
	}
	return s.err
}
