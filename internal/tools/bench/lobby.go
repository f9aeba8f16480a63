package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/tools/apiclient"
)

// lobby asks over one connection, again and again, for the quests of a player who has started them all.
func (r *run) lobby(ctx context.Context) error {
	r.result.Players, r.result.Conns, r.result.ReadBack = 1, 1, 1
	player := r.player(0)
	sent, err := r.startAll(ctx, player)
	if err != nil {
		return err
	}
	query := apiclient.Request{Method: http.MethodGet, Path: questsPath(player)}
	var answer bytes.Buffer
	var checked []byte
	var latencies []time.Duration
	began := time.Now()
	for asked := began; len(latencies) == 0 || asked.Sub(began) < r.Duration; asked = time.Now() {
		if err := r.server.Read(ctx, query, &answer); err != nil {
			return err
		}
		latencies = append(latencies, time.Since(asked))
		// Every answer is checked, but only one with new quests needs decoding. The time before them always differs.
		_, quests, found := bytes.Cut(answer.Bytes(), []byte(`"quests":`))
		if found && bytes.Equal(quests, checked) {
			continue
		}
		checked = bytes.Clone(quests)
		var lobby shownLobby
		if err := json.Unmarshal(answer.Bytes(), &lobby); err != nil {
			r.differs("the lobby is not JSON: %v", err)
		} else if difference := lobby.compare(r.Quests, sent); difference != "" {
			r.differs("%s", difference)
		}
	}
	r.measured(len(latencies), time.Since(began), latencies)
	return nil
}

// startAll gives neighbouring quests different progress, so that a mix-up shows.
func (r *run) startAll(ctx context.Context, player string) (map[uint32]int64, error) {
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	sent := make(map[uint32]int64, r.Quests)
	for quest := uint32(1); quest <= uint32(r.Quests); quest++ {
		key := keyOf(quest)
		sent[quest] = int64(quest%3 + 1)
		for range sent[quest] {
			if err := conn.Send(ctx, client.Event{Player: player, Key: &key}, nil); err != nil {
				return nil, err
			}
		}
	}
	return sent, conn.Flush(ctx)
}
