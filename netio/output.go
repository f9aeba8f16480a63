package netio

import (
	"slices"
	"sync"
	"time"

	"github.com/questd/questd/internal/codec/wire"
	"github.com/questd/questd/internal/model/fault"
)

const (
	// chunkBytes bounds netpoll's copy of the output, and is what a client must read per write timeout.
	chunkBytes     = 256 << 10
	maxPooledBytes = 2 << 20
)

// buffer is pooled, so that an idle connection holds none.
type buffer struct{ data []byte }

var bufferPool = sync.Pool{New: func() any { return new(buffer) }}

func newBuffer() *buffer { return bufferPool.Get().(*buffer) }

func (b *buffer) free() {
	if cap(b.data) <= maxPooledBytes {
		b.data = b.data[:0]
		bufferPool.Put(b)
	}
}

// sendLocked adds a frame to the output, unless the stream has ended or the client is too far behind.
func (s *session) sendLocked(encode func(out []byte) []byte) {
	if s.phase >= finished {
		return
	}
	lim := &s.server.limits
	if s.backlog > lim.maxBacklog || s.backlog > lim.fairBacklog && s.server.backlog.Load() > int64(lim.totalBacklog) {
		s.fatal = fault.New(wire.SlowReader, "%d bytes of answers and notices were waiting to be read", s.backlog)
		s.closeDue = time.Now().Add(lim.farewell)
		s.dropOutput()
		s.finish()
		return
	}
	s.enqueue(encode)
	s.startWriter()
}

// hasRoomFor keeps large answers to many connections, each within its own limit, from passing the total.
func (s *Server) hasRoomFor(bytes int) bool {
	return bytes <= s.limits.fairBacklog || s.backlog.Load()+int64(bytes) <= int64(s.limits.totalBacklog)
}

func (s *session) enqueue(encode func(out []byte) []byte) {
	if s.out == nil {
		s.out = newBuffer()
	}
	before := len(s.out.data)
	s.out.data = encode(s.out.data)
	s.addBacklog(len(s.out.data) - before)
}

func (s *session) addBacklog(bytes int) {
	s.backlog += bytes
	s.server.backlog.Add(int64(bytes))
}

func (s *session) dropOutput() {
	if s.out != nil {
		s.addBacklog(-len(s.out.data))
		s.out.free()
		s.out = nil
	}
}

// startWriter leaves the socket to a goroutine that lives only while there is output. Not even the
// reading side writes: while it was blocked, netpoll would buffer its input without bound.
func (s *session) startWriter() {
	if !s.writing {
		s.writing = true
		go s.writer()
	}
}

// write sends the output; all that gathers during one write goes out in the next.
func (s *session) write() {
	lim := &s.server.limits
	var err error
	s.mu.Lock()
	for s.out != nil && err == nil {
		out := s.out
		s.out = nil
		for chunk := range slices.Chunk(out.data, chunkBytes) {
			if err == nil {
				s.writeDue = time.Now().Add(lim.write)
				s.mu.Unlock()
				_, err = s.conn.Write(chunk)
				s.mu.Lock()
			}
			s.addBacklog(-len(chunk))
		}
		out.free()
	}
	last := s.phase == finished
	if last {
		s.closeDue = time.Now().Add(lim.linger)
	}
	s.writeDue = time.Time{}
	s.writing = last || err != nil // nobody writes after either
	s.mu.Unlock()

	// Closing with input unread would reset the connection, and could destroy the last frames on their way.
	if last && err == nil {
		err = s.conn.CloseWrite()
	}
	if err != nil {
		s.conn.close()
	}
}
