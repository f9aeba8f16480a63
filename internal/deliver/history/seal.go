package history

import (
	"bytes"
	"crypto/cipher"
	"crypto/rand"
	"errors"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/questd/questd/internal/store"
)

// sealMark begins what is sealed. A plain line, as format 1 put into the topic, begins with a brace.
const sealMark = "qd2:"

// sealer encrypts what names a player and goes where an erase cannot follow, such as the topic.
type sealer struct{ aead cipher.AEAD }

func newSealer(info store.Info) (sealer, error) {
	// Its nonces are long enough to be random for any number of records.
	aead, err := chacha20poly1305.NewX(info.Key("history"))
	return sealer{aead}, err
}

func (s sealer) seal(plain []byte) []byte {
	var nonce [chacha20poly1305.NonceSizeX]byte
	rand.Read(nonce[:])
	return s.aead.Seal(append([]byte(sealMark), nonce[:]...), nonce[:], plain, nil)
}

var errSeal = errors.New("the record is damaged, or was sealed by another store")

func (s sealer) open(data []byte) ([]byte, error) {
	sealed, marked := bytes.CutPrefix(data, []byte(sealMark))
	if !marked {
		return data, nil
	}
	if len(sealed) < chacha20poly1305.NonceSizeX {
		return nil, errSeal
	}
	plain, err := s.aead.Open(nil, sealed[:chacha20poly1305.NonceSizeX], sealed[chacha20poly1305.NonceSizeX:], nil)
	if err != nil {
		return nil, errSeal
	}
	return plain, nil
}

// decodeSealed is decode for a line that may be sealed.
func (h *History) decodeSealed(data []byte) item {
	line, err := h.sealer.open(data)
	if err != nil {
		return item{line: data, cause: err}
	}
	return decode(line)
}
