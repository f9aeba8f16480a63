package bench

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	// wholeLobbyUpTo is the largest catalog whose every quest is read for each sampled player.
	// Above it, only the quests that the player was sent are, and one more.
	wholeLobbyUpTo = 500
	readers        = 2 // as many as net/http keeps idle connections for
)

// shownQuest is the little that is checked of a client.Quest, since decoding is most of a read-back.
type shownQuest struct {
	ID    uint32 `json:"id"`
	Tasks []struct {
		Progress int64 `json:"progress"`
	} `json:"tasks"`
}

type shownLobby struct {
	Quests []shownQuest `json:"quests"`
}

func questsPath(player string) string { return "/v1/players/" + player + "/quests" }

// readBack compares the progress of player i with sent[i], its count of events by quest.
func (r *run) readBack(ctx context.Context, sent []map[uint32]int64) error {
	differences := make([]string, len(sent))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for i := range sent {
		group.Go(func() (err error) {
			differences[i], err = r.readPlayer(ctx, r.player(i), sent[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("read the result back: %w", err)
	}
	r.result.ReadBack = len(sent)
	for i, difference := range differences {
		if difference != "" {
			r.differs("player %s: %s", r.player(i), difference)
		}
	}
	return nil
}

func (r *run) readPlayer(ctx context.Context, player string, sent map[uint32]int64) (difference string, err error) {
	if r.Quests <= wholeLobbyUpTo {
		var lobby shownLobby
		if err := r.server.Get(ctx, questsPath(player), &lobby); err != nil {
			return "", err
		}
		return lobby.compare(r.Quests, sent), nil
	}
	for _, id := range append(slices.Collect(maps.Keys(sent)), 1+rand.Uint32N(uint32(r.Quests))) {
		var quest shownQuest
		if err := r.server.Get(ctx, fmt.Sprintf("%s/%d", questsPath(player), id), &quest); err != nil {
			return "", err
		}
		if difference := quest.compare(id, sent[id]); difference != "" {
			return difference, nil
		}
	}
	return "", nil
}

// compare names the first difference, or returns "".
func (l *shownLobby) compare(quests int, sent map[uint32]int64) string {
	if len(l.Quests) != quests {
		return fmt.Sprintf("the lobby has %d quests, not %d", len(l.Quests), quests)
	}
	for i := range l.Quests {
		id := uint32(i + 1)
		if difference := l.Quests[i].compare(id, sent[id]); difference != "" {
			return difference
		}
	}
	return ""
}

func (q *shownQuest) compare(id uint32, sent int64) string {
	if q.ID != id || len(q.Tasks) != questTasks {
		return fmt.Sprintf("quest %d with %d tasks stands for quest %d", q.ID, len(q.Tasks), id)
	}
	for i, task := range q.Tasks {
		if task.Progress != sent {
			return fmt.Sprintf("task %d/%d shows %d, but was sent %d", id, i+1, task.Progress, sent)
		}
	}
	return ""
}
