package ops

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/explain"
	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/store/jsondoc"
)

// The limits of jobs.
const (
	MaxJobPlayers = 1_000_000 // given one by one
	MaxPerSecond  = 50_000
	MaxRunning    = 8

	defaultPerSecond = 200
	keptJobs         = 100
	chunkPlayers     = 1000
)

// The documents. The board holds the running jobs whole, so that one compare-and-set starts, moves or ends a job.
const (
	boardDoc      = "jobs/board"
	endedPrefix   = "jobs/ended/"   // + number
	playersPrefix = "jobs/players/" // + a job's token, a slash and a chunk's number
	jobsFormat    = 1
)

type board struct {
	Format  int          `json:"format"`
	Last    int64        `json:"last"`
	Running []runningJob `json:"running"`
	Starts  []start      `json:"keys,omitempty"`
}

// runningJob is a job and its place. One that has ended stays on the board until it has been filed.
type runningJob struct {
	Job
	Token string `json:"token,omitempty"` // names the chunks of given players
	Place place  `json:"place"`
	// See turn.go.
	Turn  int64     `json:"turn,omitempty"`
	Lost  []int64   `json:"lost,omitempty"`
	Ahead *JobTally `json:"ahead,omitempty"`
}

// place is how far a job has come: an offset among given players, or else a walk's partition and cursor.
type place struct {
	Offset    int    `json:"offset,omitempty"`
	Store     string `json:"store,omitempty"` // whose cursor it is
	Partition int    `json:"partition,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
}

type endedJob struct {
	Format int `json:"format"`
	Job    Job `json:"job"`
}

type playerChunk struct {
	Format  int      `json:"format"`
	Players []string `json:"players"`
}

func endedDoc(id int64) string { return endedPrefix + strconv.FormatInt(id, 10) }

func chunkDoc(token string, chunk int) string {
	return playersPrefix + token + "/" + strconv.Itoa(chunk)
}

func (b *board) find(id int64) *runningJob {
	if i := slices.IndexFunc(b.Running, func(j runningJob) bool { return j.ID == id }); i >= 0 {
		return &b.Running[i]
	}
	return nil
}

func (d *Desk) board(ctx context.Context) (board, error) {
	b, _, err := jsondoc.Get[board](ctx, d.Store, boardDoc, jobsFormat)
	return b, err
}

func (d *Desk) changeBoard(ctx context.Context, change func(*board) error) error {
	return jsondoc.Update(ctx, d.Store, boardDoc, jobsFormat, func(b *board) error {
		b.Format = jobsFormat
		return change(b)
	})
}

// StartJob records a job, for whichever node takes it. A repeat under the same key returns the same job.
func (d *Desk) StartJob(ctx context.Context, req JobRequest, key string) (Job, error) {
	quest, shared, err := d.checkJob(ctx, &req)
	if err != nil {
		return Job{}, err
	}
	players := slices.Compact(slices.Sorted(slices.Values(req.Players)))
	job := runningJob{Job: Job{
		Operation: req.Operation, List: req.List, Everyone: req.Everyone, Total: len(players),
		PerSecond: cmp.Or(req.PerSecond, defaultPerSecond), State: Running, Started: time.Now().UTC().Truncate(time.Second),
	}}
	if len(players) > 0 {
		job.Token = rand.Text()
	}
	for i := 0; i*chunkPlayers < len(players); i++ {
		chunk := playerChunk{jobsFormat, players[i*chunkPlayers : min((i+1)*chunkPlayers, len(players))]}
		if err := jsondoc.Put(ctx, d.Store, chunkDoc(job.Token, i), chunk); err != nil {
			return Job{}, errors.Join(err, d.dropPlayers(ctx, &job))
		}
	}

	this := d.startOf(req, players, key, job.Started)
	var earlier int64
	err = d.changeBoard(ctx, func(b *board) (err error) {
		if earlier, err = b.startedBefore(&this); earlier != 0 || err != nil {
			return cmp.Or(err, jsondoc.ErrNoChange)
		}
		if quest != nil { // the others pay nothing
			job.Warnings = append(b.repeatWarnings(&this, canPayAgain(quest, &req.Operation)), shared...)
		}
		if err := req.heed(job.Warnings); err != nil {
			return err
		}
		if len(b.Running) >= MaxRunning {
			return fault.New(fault.Busy, "%d jobs are running, which is the limit", MaxRunning)
		}
		b.Last++
		job.ID, this.Job = b.Last, b.Last
		b.Running = append(b.Running, job)
		if !req.DryRun {
			b.Starts = append(b.Starts[max(len(b.Starts)+1-keptJobs, 0):], this)
		}
		return nil
	})
	// After any other error the job may be on the board all the same, and then it needs its players.
	if _, refused := errors.AsType[*fault.Error](err); refused || earlier != 0 {
		err = cmp.Or(err, d.dropPlayers(ctx, &job))
	}
	if err == nil && earlier != 0 {
		return d.Job(ctx, earlier)
	}
	return job.Job, err
}

// checkJob reads the request's players. It returns its quest, if any, and the warnings that this gives cause for.
func (d *Desk) checkJob(ctx context.Context, req *JobRequest) (*def.Quest, []explain.Cause, error) {
	if refusal := req.Check(); refusal != nil {
		return nil, nil, refusal
	}
	if err := d.Registry.Refresh(ctx); err != nil {
		return nil, nil, err
	}
	if err := d.checkReach(req); err != nil || req.Quest == nil {
		return nil, nil, err
	}
	catalog := d.Registry.Live().Catalog()
	if refusal := hfsm.CheckOperation(catalog, &req.Operation); refusal != nil {
		return nil, nil, refusal
	}
	return catalog.Quest(*req.Quest), hfsm.SharedWarnings(catalog, &req.Operation), nil
}

// ReadPlayers reads a job's players as a list's file is read.
func ReadPlayers(file io.Reader) (players []string, err error) {
	for player, err := range intake.Players(file) {
		if err != nil {
			return nil, err
		}
		if len(players) == MaxJobPlayers {
			return nil, fault.New(fault.LimitExceeded, "there are more than %d players; import them as a list", MaxJobPlayers)
		}
		players = append(players, player)
	}
	if len(players) == 0 {
		return nil, fault.New(fault.InvalidRequest, "the file holds no ids")
	}
	return players, nil
}

// checkReach checks whom a job is for, and turns PlayersText into Players.
func (d *Desk) checkReach(req *JobRequest) (err error) {
	targets := 0
	for _, given := range []bool{len(req.Players) > 0, req.PlayersText != "", req.List != "", req.Everyone} {
		if given {
			targets++
		}
	}
	isTheList := func(l registry.ListInfo) bool { return l.Name == req.List }
	switch {
	case targets != 1:
		return fault.New(fault.InvalidRequest, "give one of players, players_text, list and everyone")
	case req.Action == call.ReissueGrant:
		return fault.New(fault.InvalidRequest, "a grant belongs to one player, so reissue_grant cannot be a job")
	case req.Action == call.Admit:
		return fault.New(fault.InvalidRequest, "admit is for one player; for many, give the quest's audience a list")
	case req.Action == call.ErasePlayer && req.Everyone:
		return fault.New(fault.InvalidRequest, "a job cannot erase everyone")
	case req.PerSecond < 0 || req.PerSecond > MaxPerSecond:
		return fault.New(fault.InvalidRequest, "per_second must be from 1 to %d", MaxPerSecond)
	case len(req.Players) > MaxJobPlayers:
		return fault.New(fault.LimitExceeded, "%d players; the limit is %d, so import a list",
			len(req.Players), MaxJobPlayers)
	case req.List != "" && !slices.ContainsFunc(d.Registry.Lists(), isTheList):
		return fault.New(fault.NotFound, "there is no list %.128q", req.List)
	}
	for _, code := range req.Unless {
		if !slices.Contains(jobWarnings, code) {
			return fault.New(fault.InvalidRequest, "unless takes any of %q, not %.32q", jobWarnings, code)
		}
	}
	for i, player := range req.Players {
		if refusal := event.CheckPlayer(player); refusal != nil {
			return fault.New(refusal.Code, "players[%d]: %s", i, refusal.Detail)
		}
	}
	if text := req.PlayersText; text != "" {
		req.PlayersText = ""
		req.Players, err = ReadPlayers(strings.NewReader(text))
	}
	return err
}

func (d *Desk) dropPlayers(ctx context.Context, job *runningJob) error {
	for i := 0; i*chunkPlayers < job.Total; i++ {
		if err := jsondoc.Delete(ctx, d.Store, chunkDoc(job.Token, i)); err != nil {
			return err
		}
	}
	return nil
}

// Job returns one job.
func (d *Desk) Job(ctx context.Context, id int64) (Job, error) {
	b, err := d.board(ctx)
	if running := b.find(id); err != nil || running != nil {
		return cmp.Or(running, new(runningJob)).Job, err
	}
	ended, rev, err := jsondoc.Get[endedJob](ctx, d.Store, endedDoc(id), jobsFormat)
	if err == nil && rev == 0 {
		err = fault.New(fault.NotFound, "there is no job %d; the last %d are kept", id, keptJobs)
	}
	return ended.Job, err
}

// Jobs lists the running jobs and the latest that have ended, newest first.
func (d *Desk) Jobs(ctx context.Context) ([]Job, error) {
	b, err := d.board(ctx)
	if err != nil {
		return nil, err
	}
	jobs, names := []Job{}, []string{}
	for _, running := range b.Running {
		jobs = append(jobs, running.Job)
	}
	for id := b.Last; id > max(b.Last-keptJobs, 0); id-- {
		if b.find(id) == nil {
			names = append(names, endedDoc(id))
		}
	}
	docs, err := d.Store.GetDocs(ctx, names...)
	for _, doc := range docs {
		ended, err := jsondoc.Decode[endedJob](doc, jobsFormat)
		if err != nil {
			return nil, err
		}
		if doc.Rev != 0 {
			jobs = append(jobs, ended.Job)
		}
	}
	slices.SortFunc(jobs, func(a, b Job) int { return cmp.Compare(b.ID, a.ID) })
	return jobs, err
}

// CancelJob stops a job after the page in hand. What it has done stays done.
func (d *Desk) CancelJob(ctx context.Context, id int64) (Job, error) {
	err := d.changeBoard(ctx, func(b *board) error {
		job := b.find(id)
		if job == nil || job.State != Running {
			return jsondoc.ErrNoChange
		}
		job.end(Cancelled)
		return nil
	})
	if err != nil {
		return Job{}, err
	}
	return d.Job(ctx, id)
}

func (j *Job) end(state JobState) {
	j.State, j.Ended, j.Stalled = state, time.Now().UTC().Truncate(time.Second), ""
}

// file takes a job that has ended off the board. Each step may be repeated.
func (d *Desk) file(ctx context.Context, job *runningJob) error {
	err := jsondoc.Put(ctx, d.Store, endedDoc(job.ID), endedJob{jobsFormat, job.Job})
	if err := cmp.Or(err, d.dropPlayers(ctx, job), jsondoc.Delete(ctx, d.Store, endedDoc(job.ID-keptJobs))); err != nil {
		return err
	}
	if job.Action == call.ErasePlayer {
		if err := d.scrub(ctx); err != nil { // of the players that it was given
			return err
		}
	}
	return d.changeBoard(ctx, func(b *board) error {
		b.Running = slices.DeleteFunc(b.Running, func(j runningJob) bool { return j.ID == job.ID })
		return nil
	})
}
