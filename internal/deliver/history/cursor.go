package history

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/fault"
)

// feedCursor is how far a reader of the feed has come.
type feedCursor struct {
	source uint32 // a digest of the databases' ids
	// floorMs excuses the loss of rows that were committed before it: they were gone or about to go when reading began.
	floorMs int64
	spots   []spot // by shard
}

// spot is a cursor within one shard: all batches before place have been read, and that one up to an id.
type spot struct {
	place int64
	mark  uint32 // of the batch; a database that was restored from a backup has other batches in the same places
	id    string
}

// firstID is below the id of every row.
const firstID = "0000000000000000000000000000"

var errAfter = fault.New(fault.InvalidRequest, "after is not a cursor that this route gave")

// String spells the cursor for a URL. It ends with a checksum, since one that is cut or mistyped could skip rows.
func (c *feedCursor) String() string {
	data := binary.BigEndian.AppendUint32([]byte{cursorFormat}, c.source)
	data = binary.BigEndian.AppendUint64(data, uint64(c.floorMs))
	for _, s := range c.spots {
		data = binary.BigEndian.AppendUint64(data, uint64(s.place))
		data = binary.BigEndian.AppendUint32(data, s.mark)
		data, _ = hex.AppendDecode(data, []byte(s.id)) // ids are hex
	}
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

const (
	cursorFormat    = 1
	cursorHeadBytes = 1 + 4 + 8
	spotBytes       = 8 + 4 + historyline.IDLength/2
)

func parseFeedCursor(text string) (*feedCursor, error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	end := len(data) - crc32.Size
	if err != nil || end < cursorHeadBytes || (end-cursorHeadBytes)%spotBytes != 0 || data[0] != cursorFormat ||
		binary.BigEndian.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return nil, errAfter
	}
	c := &feedCursor{source: binary.BigEndian.Uint32(data[1:]), floorMs: int64(binary.BigEndian.Uint64(data[5:]))}
	for rest := data[cursorHeadBytes:end]; len(rest) > 0; rest = rest[spotBytes:] {
		c.spots = append(c.spots, spot{
			place: int64(binary.BigEndian.Uint64(rest)), mark: binary.BigEndian.Uint32(rest[8:]),
			id: hex.EncodeToString(rest[12:spotBytes]),
		})
	}
	return c, nil
}
