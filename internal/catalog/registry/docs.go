package registry

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/klauspost/compress/zlib"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store"
)

// The documents. Only the first two are ever rewritten.
const (
	headDoc       = "catalog/head"
	listsDoc      = "lists/index"
	contentPrefix = "catalog/content/" // + digest
	versionPrefix = "catalog/version/" // + number
	importPrefix  = "lists/import/"    // + Unix seconds-nonce/digest
)

func versionDoc(version int64) string { return versionPrefix + strconv.FormatInt(version, 10) }

// chunkBytes keeps one write short enough not to hold up the store's other clients.
const chunkBytes = 512 << 10

// blob names bytes that are stored in compressed chunks, each under the digest of its content.
type blob []string

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

func (r *Registry) putBlob(ctx context.Context, prefix string, data []byte) (blob, error) {
	var b blob
	for chunk := range slices.Chunk(data, chunkBytes) {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, err := w.Write(chunk)
		if err := errors.Join(err, w.Close()); err != nil {
			return nil, fmt.Errorf("compress: %w", err)
		}
		b = append(b, digest(chunk))
		if err := r.overwrite(ctx, prefix+b[len(b)-1], packed.Bytes()); err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (r *Registry) getBlob(ctx context.Context, prefix string, b blob) ([]byte, error) {
	var data []byte
	for _, sum := range b {
		docs, err := r.opts.Docs.GetDocs(ctx, prefix+sum)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", prefix+sum, err)
		}
		chunk, err := inflate(docs[0].Data)
		if err != nil || digest(chunk) != sum {
			return nil, fmt.Errorf("%s is missing from the store, or damaged", prefix+sum)
		}
		data = append(data, chunk...)
	}
	return data, nil
}

func inflate(packed []byte) ([]byte, error) {
	reader, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, chunkBytes))
}

// overwrite is for documents whose name fixes their content, and, with nil, for deleting.
func (r *Registry) overwrite(ctx context.Context, name string, data []byte) error {
	if _, err := r.opts.Docs.PutDoc(ctx, store.Doc{Name: name, Rev: store.AnyRev, Data: data}); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}

// putJSON stores a value if the document's revision is still rev.
func (r *Registry) putJSON(ctx context.Context, name string, rev int64, value any) (int64, error) {
	data, err := json.Marshal(value)
	if err == nil {
		rev, err = r.opts.Docs.PutDoc(ctx, store.Doc{Name: name, Rev: rev, Data: data})
	}
	if err != nil {
		return 0, fmt.Errorf("write %s: %w", name, err)
	}
	return rev, nil
}

func (r *Registry) putJSONBlob(ctx context.Context, value any) (blob, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return r.putBlob(ctx, contentPrefix, data)
}

func getJSONBlob[T any](ctx context.Context, r *Registry, b blob) (T, error) {
	data, err := r.getBlob(ctx, contentPrefix, b)
	if err != nil {
		var none T
		return none, err
	}
	return decode[T](store.Doc{Name: contentPrefix, Data: data})
}

// decode reads a document that does not exist as the zero value.
func decode[T any](doc store.Doc) (value T, err error) {
	if len(doc.Data) > 0 {
		if err := json.Unmarshal(doc.Data, &value); err != nil {
			return value, fmt.Errorf("%s is damaged: %w", doc.Name, err)
		}
	}
	return value, nil
}

// unavailable gives a failure of the store its code, and leaves a refusal its own.
func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fault.From(err)
}
