package history

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/questd/questd/internal/model/jsonout"
)

// eraseAction is the operation whose audit row is all that stays of a player, under a pseudonym.
const eraseAction = "erase-player"

const pseudonymPrefix = "erased:"

// auditPseudonym is what the audit's row of an erase has for the player.
func (h *History) auditPseudonym(player string) string {
	return pseudonymPrefix + h.info.Pseudonym(player)
}

// withoutID takes a player's id out of a text, wherever it stands as a word, however it is escaped.
func withoutID(text, player string) string {
	quoted := string(jsonout.Must(player))
	forms := []string{player, quoted[1 : len(quoted)-1], url.PathEscape(player), url.QueryEscape(player)}
	if !slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(text, form) }) {
		return text
	}
	for i := range forms {
		forms[i] = regexp.QuoteMeta(forms[i])
	}
	word := regexp.MustCompile(`(^|[^\pL\pN])(?:` + strings.Join(forms, "|") + `)($|[^\pL\pN])`)
	// Twice, since two ids in a row share the character between them.
	return word.ReplaceAllString(word.ReplaceAllString(text, "$1…$2"), "$1…$2")
}

// pseudonymize gives a pseudonym to the matching rows of erases that format 1 recorded with the id.
func (h *History) pseudonymize(ctx context.Context, s *shard, where string, args ...any) error {
	rows, err := s.auditRows(ctx, ` WHERE what = '`+eraseAction+`' AND `+where, args...)
	for _, row := range rows {
		if err == nil {
			_, err = s.db.ExecContext(ctx, `UPDATE questd_audit SET player = ?, detail = NULL, reason = ? WHERE id = ?`,
				h.auditPseudonym(row.Player), orNull(withoutID(row.Reason, row.Player)), row.ID)
		}
	}
	return err
}

// pseudonymizeFormat1 does that for all players, and reports whether it is done.
func (h *History) pseudonymizeFormat1(ctx context.Context, s *shard) bool {
	if s.outage() != nil || !s.prepared.Load() {
		return false
	}
	err := h.pseudonymize(ctx, s, `player NOT LIKE '`+pseudonymPrefix+`%'`)
	h.complain(ctx, "cannot take erased players' ids out of the audit", s.named(err))
	return err == nil
}

// mentions returns the rows that are about many players or none, and name this one. Format 1 recorded the bodies
// of these operations.
func (h *History) mentions(ctx context.Context, player string) ([]Action, error) {
	s := h.shardOf("")
	if err := h.prepare(ctx, s); err != nil {
		return nil, err
	}
	rows, err := s.auditRows(ctx, ` WHERE player IS NULL AND detail IS NOT NULL AND what IN
		('start-job', 'import-progress', 'put-list', 'backfill', 'export-player')`)
	return slices.DeleteFunc(rows, func(row Action) bool { return row.without(player) == row }), s.named(err)
}

func (h *History) eraseMentions(ctx context.Context, player string) error {
	rows, err := h.mentions(ctx, player)
	for _, row := range rows {
		row = row.without(player)
		if err == nil {
			_, err = h.shardOf("").db.ExecContext(ctx, `UPDATE questd_audit SET detail = ?, reason = ? WHERE id = ?`,
				row.Detail, orNull(row.Reason), row.ID)
		}
	}
	return err
}

var (
	// playersPart is where a detail names players: in a path, a list of them, or a body of rows.
	playersPart = regexp.MustCompile(`(?s)/players/[^/]+|"players"\s*:\s*\[(?:"(?:[^"\\]|\\.)*"|[^"\]])*`)
	rowsPart    = regexp.MustCompile(`(?s)^(\S+ \S+ )([^(].*)$`)
)

// without leaves the rest of a detail alone, since an id such as 1 may also be a quest's.
func (a Action) without(player string) Action {
	whole := a.Detail
	a.Detail = playersPart.ReplaceAllStringFunc(a.Detail, func(part string) string { return withoutID(part, player) })
	if parts := rowsPart.FindStringSubmatch(a.Detail); parts != nil && a.What != "start-job" {
		a.Detail = parts[1] + withoutID(parts[2], player)
	}
	if a.Detail != whole {
		a.Reason = withoutID(a.Reason, player)
	}
	return a
}
