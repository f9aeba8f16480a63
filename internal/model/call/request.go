package call

import (
	"cmp"
	"time"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// Op names a request about one player. What each needs, and how it is served, is defined in engine/request_*.go.
type Op string

// The requests that games make, with the fields that each reads and the body that it answers.
const (
	Quests       Op = "quests"        // Class, Area, Since, Known → client.Lobby
	Badges       Op = "badges"        // Class, Area → client.Badges
	Quest        Op = "quest"         // Quest → client.Quest
	Accept       Op = "accept"        // Quest, Task, Period, Run, Key → client.Result
	Claim        Op = "claim"         // the same, and Option
	Abandon      Op = "abandon"       // as Accept
	Reroll       Op = "reroll"        // as Accept
	ClaimAll     Op = "claim_all"     // Class, Area, Quest, Key → {"grants"}
	OpenBox      Op = "open_box"      // Box, Key → {"grants"}
	Boxes        Op = "boxes"         // → {"boxes"}
	GetProfile   Op = "get_profile"   // → the profile
	PutProfile   Op = "put_profile"   // Profile → the profile
	PatchProfile Op = "patch_profile" // Profile → the profile
	Grants       Op = "grants"        // → {"grants"}
	AckGrants    Op = "ack_grants"    // IDs → {"acknowledged": N}
	UseKey       Op = "use_key"       // Key, Digest → {}, unless the key had another; Player only picks the node
)

// The requests of operators and background jobs.
const (
	Peek        Op = "peek"         // Only, or all quests → client.Lobby; it is not activity, and stores nothing
	Refresh     Op = "refresh"      // Attr: runs the quests that read this remote value again → {}
	Settle      Op = "settle"       // plays the deadlines that have passed → {}
	Dump        Op = "dump"         // → all that the store holds
	Erase       Op = "erase"        // → {}
	Explain     Op = "explain"      // Event or none, Quest → explain.Explanation; it stores nothing
	Operate     Op = "operate"      // Operation, Reissue or Standings; Job, DryRun, Key → explain.ActionResult
	GetTrace    Op = "get_trace"    // → explain.Trace
	SetTrace    Op = "set_trace"    // TraceFor → explain.Trace
	DeleteTrace Op = "delete_trace" // → {}
)

// MaxKeyBytes bounds an idempotency key.
const MaxKeyBytes = 256

// Request is a query or a player's own action. Its JSON form is the body of a TCP request.
type Request struct {
	Op      Op         `json:"op"`
	Player  string     `json:"player"`
	Quest   *uint32    `json:"quest,omitempty"`
	Task    uint32     `json:"task,omitempty"`
	Class   string     `json:"class,omitempty"` // one, or several with commas between
	Area    string     `json:"area,omitempty"`  // the same
	Lang    string     `json:"lang,omitempty"`  // of the quests in the answer: a tag, or a list as in Accept-Language
	View    View       `json:"view,omitempty"`  // of the quests in the answer
	Since   string     `json:"since,omitempty"` // an earlier lobby's cursor
	Box     string     `json:"box,omitempty"`
	Option  string     `json:"option,omitempty"`
	Period  string     `json:"period,omitempty"` // as the player saw it; empty skips the check
	Run     int64      `json:"run,omitempty"`    // the same; runs count from 1
	Key     string     `json:"idempotency_key,omitempty"`
	Digest  string     `json:"digest,omitempty"`
	Profile event.Tags `json:"profile,omitempty"`
	IDs     []string   `json:"ids,omitempty"`
	Only    []uint32   `json:"only,omitempty"`
	Attr    string     `json:"attr,omitempty"`

	// Known lists the tags of lobbies that the caller has. If one is the present lobby's, the answer has no body.
	Known []string `json:"-"`

	// The rest is for operators' requests, which do not come over TCP.
	Operation *Operation    `json:"-"`
	Reissue   *OldGrant     `json:"-"`
	Standings []Standing    `json:"-"`
	Job       *JobMark      `json:"-"`
	DryRun    bool          `json:"-"`
	Event     *event.Event  `json:"-"`
	TraceFor  time.Duration `json:"-"`
}

// Check applies the limits that hold for every request.
func (r *Request) Check() *fault.Error {
	if err := event.CheckPlayer(r.Player); err != nil {
		return err
	}
	if len(r.Key) > MaxKeyBytes {
		return fault.New(fault.LimitExceeded, "the idempotency key has %d bytes; the limit is %d", len(r.Key), MaxKeyBytes)
	}
	return cmp.Or(r.View.Check(), checkList("class", r.Class), checkList("area", r.Area), r.Profile.CheckPatch())
}

// Style is how the answer is to show quests.
func (r *Request) Style() Style { return Style{Lang: r.Lang, View: r.View} }
