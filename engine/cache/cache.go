// Package cache keeps the records of a lane's recent players in memory, as they are stored.
//
// Another node may have changed a player since, so an entry is only a guess. Whoever uses one must have the store
// confirm its revision before anything is answered from it.
package cache

import (
	"container/list"
	"strings"
)

// A Cache holds players up to a number of bytes, and drops those who were used longest ago. It is for one goroutine.
type Cache struct {
	room, used int
	byID       map[string]*list.Element
	byUse      list.List // of *Player, the latest first
}

// New makes an empty cache of so many bytes.
func New(room int) *Cache { return &Cache{room: room, byID: map[string]*list.Element{}} }

// Get returns a player, or nil.
func (c *Cache) Get(id string) *Player {
	place := c.byID[id]
	if place == nil {
		return nil
	}
	p, _ := place.Value.(*Player)
	return p
}

// Put adds a player, or notes that one was used and may have grown.
func (c *Cache) Put(p *Player) {
	if p.size() > c.room {
		c.Drop(p.id)
		return
	}
	if p.place == nil {
		c.Drop(p.id)
		p.id = strings.Clone(p.id) // it may be part of an event's buffer
		p.place = c.byUse.PushFront(p)
		c.byID[p.id] = p.place
	}
	c.byUse.MoveToFront(p.place)
	c.used += p.size() - p.counted
	p.counted = p.size()
	for c.used > c.room {
		oldest, _ := c.byUse.Back().Value.(*Player)
		c.Drop(oldest.id)
	}
}

// Drop forgets a player. Whoever holds the Player may go on using it.
func (c *Cache) Drop(id string) {
	p := c.Get(id)
	if p == nil {
		return
	}
	delete(c.byID, id)
	c.byUse.Remove(p.place)
	c.used -= p.counted
	p.place, p.counted = nil, 0
}

// Bytes is about how much memory the players take.
func (c *Cache) Bytes() int { return c.used }
