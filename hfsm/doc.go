// Package hfsm runs the rules of quests for one player. It is a hierarchical finite state machine: each task
// is a small state machine, and its quest's model decides how the tasks depend on each other.
//
// The package does no I/O, reads no clock and starts no goroutine. A catalog, a player's records, an input and
// a time go in; changed records and effects (rewards, messages, history) come out. A caller does this:
//
//	m.Start(catalog, player, facts)
//	err := m.Event(attr, ev, nowMs) // or m.Request; several inputs may follow each other
//	log, need := m.Effects()
//
// If need.Any(), the machine lacked something, such as a team's sum. Discard the changed records, add what is
// needed to the facts, and run again. After an error, discard them and run again without that input.
// Otherwise store the records and the log together, and set the player's timer to m.WakeMs().
//
// # A task
//
// A task has seven states. Six rules move it, each a condition with actions to run when it fires:
//
//	locked → available ─accept→ active ─complete→ claimable ─claim→ done
//	                            active ─timeout→ expired
//	                            active ─abandon→ abandoned
//	done, expired or abandoned ─loop→ available
//
// # Where to read
//
// An event passes through machine.go (Event), deliver.go (which quests), quest.go (receive), count.go (counters)
// and task.go (step and fire). Queries and a player's requests start in request.go, an operator's in operate.go.
//
// Nothing runs while a player is away. Each input first plays the deadlines that have passed, each at its own
// time: see deadline.go and play.go. The timer only makes sure that an input comes when a reward is due.
// late.go and ended.go handle events that arrive after their period, and migrate.go a change of catalog.
// unlock.go ties quests to each other and to values, round.go plays windows that recur, and show.go hides things.
// funnel.go logs the steps that funnels count.
//
// # Adding to the language
//
// A condition, an action or a model is one file: copy the nearest cond_*.go, action_*.go or model_*.go.
// Its init function declares its name, its own settings and its behaviour. The parser, the JSON Schema, lint,
// publish reports and explanations all work from that declaration.
//
// # Glossary
//
//   - input: one event, request or timer call.
//   - period: the time between two resets of a quest, one of a player's own windows, or a round.
//   - round: one occurrence of a window that recurs.
//   - window: the time in which a quest is open.
//   - phase: whether a period is open, takes only claims, or is over.
//   - run: one pass of a task through its states. A loop begins the next.
//   - goal: the condition of a task's `complete` rule.
//   - carry: what a looping task counted past its goal, and takes into its next run.
//   - begun: a quest has begun when it has progress to store in this period.
//   - milestone: that a quest has ever been done, or has ever had enough tasks claimable.
//   - emit: an action that sends the same player a further event.
//   - late: an event is late if its time is before the player's clock, which never goes back.
//   - remote value: an attribute's value that the engine fetches from one of the game's data services.
//   - publish: the moment at which a new version of the catalog goes live.
//   - shadow mode: an operator's trial of a quest. It counts, but is hidden and only reports what it would pay.
package hfsm
