// Package ownership ties a database or a Kafka consumer group to one questd store, so that two games
// that are given the same address by mistake do not mix their data.
package ownership

import (
	"errors"
	"fmt"
)

// Claimant is a store that wants to use a database or a consumer group.
type Claimant interface {
	StoreID() string
	// MayOwn gives an *Error unless the store may use what the store with that id holds. An empty id is nobody.
	MayOwn(owner string) error
}

// Error says that a database or a consumer group belongs to another store.
type Error struct {
	Owner, Store string
}

func (e *Error) Error() string {
	return fmt.Sprintf("it belongs to the store %s, and this is %s; give this store one of its own, "+
		"or, if it replaces that store, run `questd store take-over %[1]s`", e.Owner, e.Store)
}

// Refused reports whether err holds an *Error.
func Refused(err error) bool {
	_, refused := errors.AsType[*Error](err)
	return refused
}
