package call

import "time"

// ColdStatus is the state of the cold tier, over all nodes.
type ColdStatus struct {
	Enabled bool   `json:"enabled" doc:"This node has --mongo. Without it only hot is filled in."`
	Mode    string `json:"mode,omitempty" enum:"off,shadow,on" doc:"The cold_sink switch."`
	Problem string `json:"problem,omitempty" doc:"Why this node cannot use MongoDB just now."`

	Hot         int64 `json:"hot" doc:"Players in the store."`
	Sunk        int64 `json:"sunk" doc:"Players in MongoDB alone."`
	Erasures    int64 `json:"erasures" doc:"Erases that have not reached MongoDB yet."`
	LostBitmaps int   `json:"lost_bitmaps" doc:"Partitions whose absent players answer unavailable until a rebuild."`

	Idle  string `json:"idle,omitempty" doc:"The job's settings on this node."`
	Hours string `json:"hours,omitempty"`
	Rate  int    `json:"rate,omitempty"`

	Running *SinkReport `json:"running,omitempty" doc:"The job's unfinished pass."`
	Last    *SinkReport `json:"last,omitempty" doc:"The job's last finished pass."`
}

// ColdProgress says how far a walk of the partitions has come.
type ColdProgress struct {
	PartitionsDone int    `json:"partitions_done"`
	Partitions     int    `json:"partitions"`
	Next           string `json:"next,omitempty" doc:"Time ran out: call again with this cursor. Absent at the end."`
}

// SinkReport is what a pass did.
type SinkReport struct {
	Mode    string    `json:"mode" enum:"off,shadow,on"`
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Sunk    int64     `json:"sunk"`
	Copied  int64     `json:"copied" doc:"Players whose copy was read back and found equal."`
	Bytes   int64     `json:"bytes" doc:"Redis memory of the sunk players' hashes; in shadow mode, of the copied ones'."`
	Online  int64     `json:"online" doc:"Skipped, like locked, owed and changed."`
	Locked  int64     `json:"locked"`
	Owed    int64     `json:"owed"`
	Changed int64     `json:"changed"`
	Failed  int64     `json:"failed" doc:"Left in Redis because the copy differed or could not be made."`
	ColdProgress
}

// ColdReport is what a thaw of everyone, a verification or a rebuild did.
type ColdReport struct {
	Documents int64         `json:"documents" doc:"Documents looked at."`
	Sunk      int64         `json:"sunk" doc:"Those whose player was not in Redis."`
	Thawed    int64         `json:"thawed"`
	Failed    int64         `json:"failed"`
	Problems  []ColdProblem `json:"problems" doc:"The first 100 failures."`
	ColdProgress
}

// ColdProblem is what is wrong with one player.
type ColdProblem struct {
	Player string `json:"player"`
	Detail string `json:"detail"`
}

// PlayerTier is where a player is.
type PlayerTier struct {
	Tier     string    `json:"tier" enum:"hot,cold,none"`
	Revision int64     `json:"revision,omitempty"`
	ActiveAt time.Time `json:"active_at,omitzero" doc:"A sunk player's last activity."`
}
