package httpapi

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/questd/questd/internal/front/access"
	"github.com/questd/questd/internal/model/fault"
)

// Role is the kind of caller that a route is for. It is also the route's tag in the OpenAPI document.
type Role string

// The roles.
const (
	Public   Role = "public"    // probes and schemas
	Ingest   Role = "ingest"    // the game's servers: events, profiles and the handing over of grants
	Display  Role = "display"   // a game's screen: one player's quests and own requests
	ReadOnly Role = "read-only" // operators' routes that change nothing
	Designer Role = "designer"  // the catalog, quests' modes and lists
	Support  Role = "support"   // fixes to one player
	Operator Role = "operator"  // all other changes
)

// changes reports whether a route changes something for an operator, and so is audited.
func (r Role) changes() bool { return r == Designer || r == Support || r == Operator }

// dryRunPlace is where a request says that it is a dry run, which whoever may read may make.
type dryRunPlace uint8

const (
	inQuery dryRunPlace = iota + 1
	inBody              // only the handler can tell, so it must call exchange.allow
)

const defaultTokenLife = 15 * time.Minute

// need is the roles that may call a route, besides the operator.
func (rt *route) need() access.Roles {
	var need access.Roles
	switch rt.role {
	case Ingest:
		need = access.Ingest
	case Display:
		need = access.Display | access.Player
	case ReadOnly:
		need = access.ReadOnly
	case Designer:
		return access.Designer
	case Support:
		return access.Support
	default:
		return access.Operator
	}
	if strings.HasPrefix(rt.pattern, http.MethodGet) {
		need |= access.ReadOnly
	}
	switch rt.id {
	case "list-grants", "get-profile": // ingest reads what it acknowledges and writes
		need |= access.Ingest
	case "mint-token":
		need &^= access.Player
	}
	return need
}

// needAtGate is need, or less for what is or may prove to be a dry run.
func (rt *route) needAtGate(ctx huma.Context) access.Roles {
	dryRun := rt.dryRun == inBody
	if rt.dryRun == inQuery {
		dryRun, _ = strconv.ParseBool(ctx.Query("dry_run")) // as huma reads it; what is no boolean is false
	}
	if dryRun {
		return access.ReadOnly
	}
	return rt.need()
}

// allow refuses a caller who lacks the role for what a body asks, unless it is a dry run.
func (x *exchange) allow(need access.Roles, dryRun bool) error {
	if refusal := x.caller().May(need, ""); refusal != nil && !dryRun {
		return x.api.Guard.Count(refusal)
	}
	return nil
}

func (rt *route) streams() bool { return rt.answer[streamType] != nil }

type callerKey struct{}

func withCaller(ctx context.Context, caller *access.Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// caller is nil on a public route.
func (x *exchange) caller() *access.Caller {
	caller, _ := x.r.Context().Value(callerKey{}).(*access.Caller)
	return caller
}

// WriteRefusal answers with a problem, for a handler in front of the routes.
func WriteRefusal(w http.ResponseWriter, refusal *fault.Error) { writeProblem(w, problemOf(refusal)) }

// Identity says who is calling.
type Identity struct {
	Tokens    bool      `json:"tokens" doc:"Whether this server needs tokens."`
	Name      string    `json:"name,omitempty" doc:"The token's name; for a player's token, its signer's."`
	Roles     []string  `json:"roles" nullable:"false" enum:"ingest,display,read-only,designer,support,operator,player" doc:"Empty if a token is needed and none was sent. With no tokens, everyone is an operator."`
	Player    string    `json:"player,omitempty"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	TestStore bool      `json:"test_store,omitempty" doc:"The server runs with a clock that operators can move."`
}

// PlayerToken lets a game's client call one player's display routes.
type PlayerToken struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

type tokenOrder struct {
	Seconds int32 `json:"ttl_seconds,omitempty" minimum:"1" maximum:"86400" default:"900" doc:"How long the token lasts."`
}

func (a *api) accessRoutes() {
	handle(a, route{
		role: Public, id: "whoami", pattern: "GET /v1/whoami",
		summary: "Whether tokens are in use, and whose this one is", answer: jsonOf[Identity](),
	}, a.whoami)
	handle(a, route{
		role: Display, id: "mint-token", pattern: "POST /v1/players/{player}/token",
		summary: "Make a short-lived token for this player alone",
		body:    jsonOf[tokenOrder](), bodyOptional: true, answer: jsonOf[PlayerToken](),
	}, mintToken)
}

func (a *api) whoami(x *exchange, _ *struct{}) error {
	if a.Guard.Locked() && x.r.Header.Get("Authorization") == "" {
		return x.reply(http.StatusOK, Identity{Tokens: true, Roles: []string{}, TestStore: a.isTestStore()})
	}
	caller, refusal := a.Guard.AdmitRequest(x.r, false)
	if refusal != nil {
		return a.Guard.Count(refusal)
	}
	return x.reply(http.StatusOK, Identity{
		a.Guard.Locked(), caller.Name, caller.Roles.Names(), caller.Player, caller.Expires, a.isTestStore(),
	})
}

func mintToken(x *exchange, in *PlayerPath) error {
	order := tokenOrder{int32(defaultTokenLife / time.Second)}
	if err := x.decode(&order); err != nil {
		return err
	}
	token, expires, err := x.caller().Mint(in.Player, time.Duration(order.Seconds)*time.Second)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, PlayerToken{token, expires})
}
