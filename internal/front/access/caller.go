package access

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/model/fault"
)

// Roles is a set: those that a token has, or those of which an operation needs one.
type Roles uint8

// The roles. Designer and Support may do all that ReadOnly may, and Operator all that any may.
const (
	Ingest Roles = 1 << iota
	Display
	ReadOnly
	Designer
	Support
	Operator
	// Player is the role of a player's token, which reaches only that player.
	Player
)

var roleNames = []string{"ingest", "display", "read-only", "designer", "support", "operator", "player"}

// ParseRoles reads the roles of a tokens file, which have commas between them.
func ParseRoles(text string) (roles Roles, ok bool) {
	for name := range strings.SplitSeq(text, ",") {
		i := slices.Index(roleNames, strings.ToLower(name))
		if i < 0 || 1<<i == Player {
			return 0, false
		}
		roles |= 1 << i
	}
	return roles, true
}

// Names lists the roles.
func (r Roles) Names() []string {
	names := []string{}
	for i, name := range roleNames {
		if r&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

var (
	errMissing = fault.New(fault.Unauthorized, "this server needs a token")
	errUnknown = fault.New(fault.Unauthorized, "the token is not one of this server's")
	errExpired = fault.New(fault.Unauthorized, "the token has expired")
	errRevoked = fault.New(fault.Unauthorized, "the token has been removed or changed")
)

// Caller is whoever showed a token. It never changes, and holds nothing that could be printed by mistake.
type Caller struct {
	// Name is the token's; for a player's token, that of the token that signed it. It is "" where there are no tokens.
	Name  string
	Roles Roles
	// Player and Expires are set for a player's token.
	Player  string
	Expires time.Time

	life context.Context // ends when the token leaves the file
	key  func() []byte
}

// anyone calls a server that has no tokens.
var anyone = &Caller{Roles: Operator, life: context.Background()}

// Lapsed says why the token no longer holds, if so. It allocates nothing.
func (c *Caller) Lapsed() *fault.Error {
	switch {
	case c.life.Err() != nil:
		return errRevoked
	case !c.Expires.IsZero() && !time.Now().Before(c.Expires):
		return errExpired
	}
	return nil
}

// May refuses a caller who has none of the roles in need. player is whom the operation is about, or "".
func (c *Caller) May(need Roles, player string) *fault.Error {
	need |= Operator
	if need&ReadOnly != 0 {
		need |= Designer | Support
	}
	switch {
	case c.Roles&need == 0:
		return fault.New(fault.Forbidden, "this needs a token with the role %s; this one has %s",
			strings.Join((need&^Player).Names(), " or "), strings.Join(c.Roles.Names(), " and "))
	case c.Roles == Player && player != c.Player:
		return fault.New(fault.Forbidden, "this token is for another player")
	}
	return nil
}

// While returns a context that also ends when the token lapses.
func (c *Caller) While(ctx context.Context) (context.Context, context.CancelFunc) {
	var cancel context.CancelFunc
	if c.Expires.IsZero() {
		ctx, cancel = context.WithCancel(ctx)
	} else {
		ctx, cancel = context.WithDeadline(ctx, c.Expires)
	}
	stop := context.AfterFunc(c.life, cancel)
	return ctx, func() { stop(); cancel() }
}
