package store

import (
	"slices"

	"github.com/questd/questd/internal/connect/ownership"
)

// StoreID implements ownership.Claimant.
func (i Info) StoreID() string { return i.ID }

// MayOwn implements ownership.Claimant.
func (i Info) MayOwn(owner string) error {
	if owner == "" || owner == i.ID || slices.Contains(i.Sources, owner) || slices.Contains(i.Replaced, owner) {
		return nil
	}
	return &ownership.Error{Owner: owner, Store: i.ID}
}

// Inheriting returns i with the parts of `from` that can pass from one store to another.
func (i Info) Inheriting(from Info) Info {
	i.Secret, i.FormerDedupe, i.Sources, i.Replaced = from.Secret, from.FormerDedupe, from.Sources, from.Replaced
	return i
}
