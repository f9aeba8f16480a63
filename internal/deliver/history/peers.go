package history

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/questd/questd/internal/codec/historyline"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/model/span"
	"github.com/questd/questd/internal/store/jsondoc"
)

// Only a node can reach its own file and spool. So an erase or an export leaves a question in the store,
// and waits until every live node has answered it. Both are sealed, since they name the player.

const (
	questionsDoc = "history/questions"
	peersFormat  = 1
	// patienceBeats outlasts the time in which a dead node still counts as live.
	patienceBeats = 8
	// followPolls is how many polls for questions come to one look at the log of erases.
	followPolls = 10
	// questionLife ends the questions of a node that has died.
	questionLife = 10 * time.Minute
)

type questions struct {
	Format int                 `json:"format"`
	ByID   map[string]question `json:"questions"`
}

type question struct {
	Asker   string            `json:"asker"`
	Asked   time.Time         `json:"asked"`
	Record  []byte            `json:"record"`  // an erase, or else it only names the player to export
	Answers map[string][]byte `json:"answers"` // by node
}

type answer struct {
	Export *export `json:"export,omitempty"`
	Error  string  `json:"error,omitempty"`
}

func (h *History) patience() time.Duration { return max(patienceBeats*h.opts.beat, 2*time.Second) }

func (h *History) changeQuestions(ctx context.Context, change func(map[string]question)) error {
	return jsondoc.Update(ctx, h.opts.Store, questionsDoc, peersFormat, func(all *questions) error {
		if all.ByID == nil {
			*all = questions{peersFormat, map[string]question{}}
		}
		maps.DeleteFunc(all.ByID, func(_ string, q question) bool { return time.Since(q.Asked) > questionLife })
		change(all.ByID)
		return nil
	})
}

// others returns the names of the other live nodes, by id.
func (h *History) others(ctx context.Context) (map[string]string, error) {
	if h.opts.Peers == nil {
		return nil, nil
	}
	nodes, err := h.opts.Peers(ctx)
	delete(nodes, h.opts.Node)
	return nodes, err
}

// askOthers returns the live nodes' answers, and names each that gave none or failed.
func (h *History) askOthers(
	ctx context.Context, record *historyline.Record,
) (answers []answer, silent []string, err error) {
	others, err := h.others(ctx)
	if err != nil || len(others) == 0 {
		return nil, nil, err
	}
	id, asked := rand.Text(), time.Now()
	defer func() {
		ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		err = errors.Join(err, h.changeQuestions(ending, func(all map[string]question) { delete(all, id) }))
	}()
	err = h.changeQuestions(ctx, func(all map[string]question) {
		all[id] = question{h.opts.Node, asked, h.sealer.seal(encode(record).line), map[string][]byte{}}
	})
	var given map[string][]byte
	waits := func(node string) bool { return given[node] == nil }
	for err == nil && slices.ContainsFunc(slices.Collect(maps.Keys(others)), waits) && time.Since(asked) < h.patience() {
		span.Sleep(ctx, h.opts.beat/20)
		var all questions
		if all, _, err = jsondoc.Get[questions](ctx, h.opts.Store, questionsDoc, peersFormat); err == nil {
			given = all.ByID[id].Answers
			others, err = h.others(ctx)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	for _, node := range slices.Sorted(maps.Keys(others)) {
		one := answer{Error: "it does not answer"}
		if plain, err := h.sealer.open(given[node]); err == nil && len(plain) > 0 {
			one = answer{}
			if err := json.Unmarshal(plain, &one); err != nil {
				return nil, nil, err
			}
		}
		answers = append(answers, one)
		if one.Error != "" {
			silent = append(silent, fmt.Sprintf("the history's files on node %s: %s", others[node], one.Error))
		}
	}
	return answers, silent, nil
}

// servePeers answers the other nodes' questions, follows the log of erases, and tells of this node's folder.
func (h *History) servePeers(ctx context.Context) {
	for poll := 0; span.Sleep(ctx, h.opts.beat/5); poll++ {
		h.complain(ctx, "cannot answer the other nodes' erases and exports", h.answerQuestions(ctx))
		h.complain(ctx, "cannot tell the other nodes of this one's history", h.announceFolder(ctx))
		if poll%followPolls == 0 {
			h.complain(ctx, "cannot follow the log of erases", h.followLog(ctx))
		}
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = h.announceFolder(leaving) // the store may be down, and the next start tells it
}

func (h *History) answerQuestions(ctx context.Context) error {
	all, _, err := jsondoc.Get[questions](ctx, h.opts.Store, questionsDoc, peersFormat)
	if err != nil {
		return err
	}
	answers, erases := map[string]answer{}, map[string]*historyline.Record{}
	for id, q := range all.ByID {
		if q.Asker == h.opts.Node || q.Answers[h.opts.Node] != nil || time.Since(q.Asked) > questionLife {
			continue
		}
		switch it := h.decodeSealed(q.Record); {
		case it.record == nil:
			answers[id] = answerOf(nil, it.cause)
		case it.record.Erase:
			erases[id] = it.record
		default:
			answers[id] = answerOf(h.exportFolder(ctx, it.player))
		}
	}
	if len(erases) > 0 {
		erased := answerOf(nil, h.eraseFromFolder(ctx, slices.Collect(maps.Values(erases))))
		for id := range erases {
			answers[id] = erased
		}
	}
	if len(answers) == 0 {
		return nil
	}
	return h.changeQuestions(ctx, func(all map[string]question) {
		for id, one := range answers {
			if q, open := all[id]; open {
				q.Answers[h.opts.Node] = h.sealer.seal(jsonout.Must(one))
			}
		}
	})
}

func answerOf(found *export, err error) answer {
	if err != nil {
		return answer{Error: err.Error()}
	}
	return answer{Export: found}
}
