package call

import "context"

// Action is something that an operator did.
type Action struct {
	Actor  string // the token's name, or the caller's address where there are no tokens
	What   string // the route's operation id
	Player string // if it was about one
	Detail string // the method, path and query, and a small body
	Reason string
	Status int // of the answer
}

// Auditor records operators' actions. It returns once the record is in the store.
type Auditor interface {
	Audit(ctx context.Context, action Action) error
}
