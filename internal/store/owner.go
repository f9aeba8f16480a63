package store

import (
	"fmt"
	"slices"
)

// OwnedError says that a database or a consumer group belongs to another store.
type OwnedError struct {
	Owner, Store string
}

func (e *OwnedError) Error() string {
	return fmt.Sprintf("it belongs to the store %s, and this is %s; give this store one of its own, "+
		"or, if it replaces that store, run `questd store take-over %[1]s`", e.Owner, e.Store)
}

// MayOwn gives an OwnedError unless the store may use what `owner` holds. An empty owner is nobody.
func (i Info) MayOwn(owner string) error {
	if owner == "" || owner == i.ID || slices.Contains(i.Sources, owner) || slices.Contains(i.Replaced, owner) {
		return nil
	}
	return &OwnedError{Owner: owner, Store: i.ID}
}

// Inheriting returns i with the parts of `from` that can pass from one store to another.
func (i Info) Inheriting(from Info) Info {
	i.Secret, i.FormerDedupe, i.Sources, i.Replaced = from.Secret, from.FormerDedupe, from.Sources, from.Replaced
	return i
}
