package client

import (
	"cmp"
	"encoding/json"
	"time"
)

// Lobby is a player's visible quests, in catalog order, or what has changed in them since a cursor.
type Lobby struct {
	Cursor  string    `json:"cursor" doc:"For since, to get only what changes from here on."`
	Now     time.Time `json:"now" doc:"The server's time."`
	Catalog int64     `json:"catalog" doc:"The catalog's version."`
	Quests  []Quest   `json:"quests"`
	// Stale lists the quests that read a value whose data service did not answer.
	Stale []uint32 `json:"stale,omitempty"`

	// The rest is only in an answer to Since.
	Full   bool     `json:"full,omitempty" doc:"With since: the cursor was of no use, and quests is the whole lobby."`
	Hidden []uint32 `json:"hidden,omitempty" doc:"With since: the ids that went."`
	Order  []uint32 `json:"order,omitempty" doc:"With since: all ids in order, if a quest appeared, went or moved."`
}

// Badges counts the tasks that can be claimed now. The maps leave out zeros.
type Badges struct {
	Claimable int            `json:"claimable"`
	ByClass   map[string]int `json:"by_class"`
	ByArea    map[string]int `json:"by_area"`
}

// Quest holds all that a game's screen needs to show one quest to one player.
type Quest struct {
	ID          uint32 `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Class       string `json:"class,omitempty"`
	Area        string `json:"area,omitempty"`
	Model       string `json:"model,omitempty" doc:"Absent only in the progress view."`
	State       string `json:"state" enum:"locked,active,done,expired"`
	// Meta is the catalog's free-form value, untouched.
	Meta json.RawMessage `json:"meta,omitempty"`
	// Data holds what `set` actions wrote in this period.
	Data map[string]json.RawMessage `json:"data,omitempty"`
	// Period is the local date on which the current period began.
	Period string `json:"period,omitempty"`
	// StartsAt is when a quest opens that is shown ahead of its window.
	StartsAt    time.Time `json:"starts_at,omitzero"`
	ResetsAt    time.Time `json:"resets_at,omitzero"`
	EndsAt      time.Time `json:"ends_at,omitzero"`
	ClaimUntil  time.Time `json:"claim_until,omitzero"`
	RerollsLeft *int      `json:"rerolls_left,omitempty"`
	// Done of the Need tasks that finish the quest have been done in this period.
	Done int `json:"done"`
	Need int `json:"need"`
	// Rewards are paid when the quest is finished.
	Rewards []Reward `json:"rewards,omitempty"`
	// Requires and RequiresAny leave out the quests that are not released to the player.
	Requires    []uint32 `json:"requires,omitempty"`
	RequiresAny []uint32 `json:"requires_any,omitempty"`
	// LockedBy lists what a locked quest waits for.
	LockedBy []Unmet `json:"locked_by,omitempty"`
	// Stale is set when the quest reads a value whose data service did not answer.
	Stale bool   `json:"stale,omitempty"`
	Tasks []Task `json:"tasks"`
}

// Task is one objective of a quest.
type Task struct {
	ID          uint32          `json:"id"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	State       string          `json:"state" enum:"locked,available,active,claimable,done,abandoned,expired"`
	Meta        json.RawMessage `json:"meta,omitempty"`
	// Run counts from 1 and rises with each loop.
	Run      int64  `json:"run"`
	Progress int64  `json:"progress"`
	Target   int64  `json:"target"`
	Parts    []Part `json:"parts,omitempty"`
	// MyProgress is what this player added to a team's Progress.
	MyProgress *int64 `json:"my_progress,omitempty"`
	// CanClaim says, of a claimable task, whether a claim would succeed now. BlockedBy says why not.
	CanClaim  bool     `json:"can_claim,omitempty" doc:"There, true or false, exactly if the task is claimable."`
	BlockedBy []Unmet  `json:"blocked_by,omitempty"`
	Rewards   []Reward `json:"rewards,omitzero" doc:"Absent only in the progress view."`
	Options   []Option `json:"options,omitempty"`
	// EndsAt is when the task leaves its state if the player does nothing.
	EndsAt time.Time `json:"ends_at,omitzero"`
	// OpensAt is when a task that waits for its day unlocks.
	OpensAt time.Time `json:"opens_at,omitzero"`
}

// Part is the progress of one part of an `all` or `any` condition.
type Part struct {
	Name     string          `json:"name,omitempty"`
	Meta     json.RawMessage `json:"meta,omitempty"`
	Progress int64           `json:"progress"`
	Target   int64           `json:"target"`
	Parts    []Part          `json:"parts,omitempty"`
}

// Unmet is a condition that stands in the way of an unlock or a claim.
type Unmet struct {
	Kind string `json:"kind" doc:"The condition's word in the catalog, such as value, done or not."`
	Attr string `json:"attr,omitempty"`
	// Quests and Tasks are those that do not count yet or, inside a `not`, those that do.
	Quests   []uint32        `json:"quests,omitempty"`
	Tasks    []uint32        `json:"tasks,omitempty"`
	Name     string          `json:"name,omitempty"`
	Meta     json.RawMessage `json:"meta,omitempty"`
	Progress int64           `json:"progress"`
	Target   int64           `json:"target"`
	Parts    []Unmet         `json:"parts,omitempty"`
}

// Reward previews a payment: an item, a deposit of an item into Box, or a draw among Random.
type Reward struct {
	Item   string          `json:"item,omitempty"`
	Amount int64           `json:"amount,omitempty"`
	Box    string          `json:"box,omitempty"`
	Random []Chance        `json:"random,omitempty"`
	Meta   json.RawMessage `json:"meta,omitempty"`
}

// Chance is one outcome of a random reward.
type Chance struct {
	Weight  int64    `json:"weight"`
	Rewards []Reward `json:"rewards"`
}

// Option is a choice that a claim must name.
type Option struct {
	Name    string   `json:"name"`
	Rewards []Reward `json:"rewards"`
}

// Grant is a reward that the game must hand over. It may be offered again, always under the same ID.
type Grant struct {
	ID     string    `json:"id"`
	Player string    `json:"player"`
	Item   string    `json:"item"`
	Amount int64     `json:"amount"`
	Time   time.Time `json:"time"`
	// Reason is the rule that paid; "unclaimed" is a claim made for the player.
	Reason string `json:"reason" enum:"accept,complete,claim,timeout,abandon,loop,finish,unclaimed,box"`
	Quest  uint32 `json:"quest,omitempty"`
	Task   uint32 `json:"task,omitempty"`
	Period string `json:"period,omitempty"`
	Run    int64  `json:"run,omitempty"`
	Box    string `json:"box,omitempty"`
	// Meta is that of the catalog's `grant` action, untouched.
	Meta RawJSON `json:"meta,omitempty"`
}

// RawJSON is any JSON value as text. Unlike json.RawMessage, it leaves a Grant comparable with ==.
type RawJSON string

// MarshalJSON implements json.Marshaler.
func (r RawJSON) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(r, "null")), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (r *RawJSON) UnmarshalJSON(text []byte) error {
	*r = RawJSON(text)
	return nil
}

// Message is what a `message` action sends. It may be sent again, always under the same ID.
type Message struct {
	ID       string    `json:"id"`
	Player   string    `json:"player"`
	Template string    `json:"template"`
	Time     time.Time `json:"time"`
	Quest    uint32    `json:"quest"`
	Task     uint32    `json:"task,omitempty"`
	Period   string    `json:"period,omitempty"`
	Run      int64     `json:"run,omitempty"`
}

// Result answers an accept, claim, abandon or reroll.
type Result struct {
	Quest  Quest   `json:"quest"`
	Grants []Grant `json:"grants"`
}

// Box is a piggy bank as one player has filled it.
type Box struct {
	Name      string `json:"name"`
	Item      string `json:"item"`
	Amount    int64  `json:"amount"`
	Cap       int64  `json:"cap"`
	OpensFrom int64  `json:"opens_from"`
}

// Notice tells what changed for one player within a short span.
type Notice struct {
	Player string `json:"player"`
	// Catalog is the catalog's version, if the notice is about quests.
	Catalog int64 `json:"catalog,omitempty"`
	Full    bool  `json:"full,omitempty" doc:"quests is the whole lobby."`
	// Quests are the changed quests as they stand now, and Hidden those that are no longer shown.
	Quests   []Quest   `json:"quests,omitempty"`
	Hidden   []uint32  `json:"hidden,omitempty"`
	Boxes    []Box     `json:"boxes,omitempty"`
	Grants   []Grant   `json:"grants,omitempty"`
	Messages []Message `json:"messages,omitempty"`
}
