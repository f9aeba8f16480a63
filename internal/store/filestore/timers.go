package filestore

import (
	"context"
	"time"
)

// TakeDue implements store.Timers.
func (s *Store) TakeDue(ctx context.Context, nowMs int64, hold time.Duration, perPartition int) ([]string, error) {
	var players []string
	if err := s.write(ctx, func(c *session) { players = s.take(c, "timers", nowMs, hold, perPartition) }); err != nil {
		return nil, err
	}
	return players, nil
}

// take puts off the rows of timers or owed that are due, and returns their players.
func (s *Store) take(c *session, table string, nowMs int64, hold time.Duration, perPartition int) (players []string) {
	// One statement finds the partitions with work, so that an idle poll is cheap.
	var busy []int
	var partition int
	rows := c.query(`WITH RECURSIVE parts (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM parts WHERE n + 1 < ?)
		SELECT n FROM parts WHERE EXISTS (SELECT 1 FROM `+table+` WHERE part = n AND due_ms <= ?)`, s.info.Partitions, nowMs)
	for rows.next(&partition) {
		busy = append(busy, partition)
	}
	for _, partition := range busy {
		var player string
		rows := c.query(`SELECT player FROM `+table+` WHERE part = ? AND due_ms <= ? ORDER BY due_ms, player LIMIT ?`,
			partition, nowMs, max(perPartition, 0))
		for rows.next(&player) {
			players = append(players, player)
		}
	}
	for _, player := range players {
		c.exec(`UPDATE `+table+` SET due_ms = ? WHERE player = ?`, nowMs+hold.Milliseconds(), player)
	}
	return players
}
