// Package jsondoc reads and changes shared documents that are JSON objects with a "format" field.
package jsondoc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store"
)

// ErrNoChange, from Update's function, leaves the document as it is.
var ErrNoChange = errors.New("nothing to change")

// Get reads a document, and its revision. One that does not exist reads as the zero value.
func Get[T any](ctx context.Context, docs store.Docs, name string, format int) (value T, rev int64, err error) {
	found, err := docs.GetDocs(ctx, name)
	if err != nil {
		return value, 0, err
	}
	value, err = Decode[T](found[0], format)
	return value, found[0].Rev, err
}

// Decode refuses a document of a format above the given one.
func Decode[T any](doc store.Doc, format int) (value T, err error) {
	if doc.Rev == 0 {
		return value, nil
	}
	var head struct {
		Format int `json:"format"`
	}
	if err = json.Unmarshal(doc.Data, &head); err == nil && head.Format > format {
		return value, fmt.Errorf("document %q has format %d, and this questd reads only up to %d: upgrade questd",
			doc.Name, head.Format, format)
	}
	if err = cmp.Or(err, json.Unmarshal(doc.Data, &value)); err != nil {
		return value, fmt.Errorf("document %q is damaged: %w", doc.Name, err)
	}
	return value, nil
}

// Update changes a document by compare-and-set. change runs again each time that a rival gets in first.
func Update[T any](ctx context.Context, docs store.Docs, name string, format int, change func(*T) error) error {
	for {
		value, rev, err := Get[T](ctx, docs, name, format)
		if err == nil {
			err = change(&value)
		}
		if err == nil {
			_, err = docs.PutDoc(ctx, store.Doc{Name: name, Rev: rev, Data: jsonout.Must(value)})
		}
		switch {
		case errors.Is(err, ErrNoChange):
			return nil
		case !errors.Is(err, store.ErrConflict) || ctx.Err() != nil:
			return err
		}
	}
}

// Delete removes a document, if there is one.
func Delete(ctx context.Context, docs store.Docs, name string) error {
	_, err := docs.PutDoc(ctx, store.Doc{Name: name, Rev: store.AnyRev})
	return err
}

// Put stores a document, whatever was there.
func Put(ctx context.Context, docs store.Docs, name string, value any) error {
	_, err := docs.PutDoc(ctx, store.Doc{Name: name, Rev: store.AnyRev, Data: jsonout.Must(value)})
	return err
}
