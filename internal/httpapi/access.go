package httpapi

import (
	"net/http"

	"github.com/questd/questd/internal/fault"
)

// Role is the kind of caller that a route is for. It is also the route's tag in the OpenAPI document.
type Role string

// The roles.
const (
	Public   Role = "public"    // probes and schemas
	Ingest   Role = "ingest"    // the game's servers: events, profiles and the handing over of grants
	Display  Role = "display"   // a game's screen: one player's quests and own requests
	ReadOnly Role = "read-only" // operators' routes that change nothing
	Operator Role = "operator"  // operators' routes that change something
)

// Guard admits or refuses a request before its body is read. player is "" unless the path names one.
type Guard func(r *http.Request, role Role, player string) *fault.Error
