// Package hfsm is questd's state machines: a quest's model outside, its tasks' seven states inside.
// It is pure: a catalog, a player's records, an input and a time go in, and changed records and effects
// come out. It does no I/O, reads no clock and starts no goroutine. What it lacks, it asks for.
//
// Follow an event from machine.go through deliver.go and quest.go to task.go; settle.go plays deadlines.
// A condition, an action or a model is one file: cond_*.go, action_*.go, model_*.go.
package hfsm
