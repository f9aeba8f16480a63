package scenario

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/codec/intake"
	"github.com/questd/questd/internal/model/call"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// A verb reads its argument and returns what the step does. What a server would refuse, such as
// a bad event, is left for the action to refuse, so that `error:` can expect it.
type verb func(p *parser, s *step, arg node) action

var verbs = map[string]verb{
	"event":     (*parser).event,
	"wait":      (*parser).wait,
	"at":        (*parser).at,
	"accept":    onTask(call.Accept),
	"claim":     onTask(call.Claim),
	"abandon":   onTask(call.Abandon),
	"reroll":    onTask(call.Reroll),
	"open":      (*parser).open,
	"claim_all": (*parser).claimAll,
	"profile":   (*parser).profile,
	"publish":   (*parser).publish,
	"rollback":  (*parser).rollback,
	"pause":     setMode(def.Paused),
	"shadow":    setMode(def.Shadow),
	"resume":    setMode(def.Live),
	"list":      (*parser).list,
	"source":    (*parser).source,
	"restart":   (*parser).restart,
	"expect":    (*parser).expect,
	"data":      (*parser).data,
	"granted":   (*parser).granted,
	"messages":  (*parser).messages,
}

func (p *parser) event(s *step, arg node) action {
	fields, raw := p.entries(arg), arg.raw
	own := slices.IndexFunc(fields, func(n node) bool { return n.key == "player" })
	switch {
	case len(fields) == 0:
		raw = []byte("{}")
	case own < 0:
		player, _ := json.Marshal(s.player) // text always encodes
		raw = slices.Concat([]byte(`{"player":`), player, []byte(","), raw[1:])
	case s.player != defaultPlayer && s.player != p.text(fields[own]):
		p.errorf(fields[own], "the step and its event name different players")
	}
	return func(ctx context.Context, w *world) error {
		ev, err := intake.ParseEvent(raw)
		if err != nil {
			return err
		}
		return w.push(ctx, &ev)
	}
}

func (p *parser) wait(s *step, arg node) action {
	span := p.span(arg)
	for range s.times {
		s.now = s.now.Add(span)
		if s.now.After(lastTime) {
			p.errorf(arg, "this takes the clock past the year %d", lastTime.Year())
			break
		}
	}
	return func(_ context.Context, w *world) error {
		w.nowMs.Add(span.Milliseconds())
		return nil
	}
}

func (p *parser) at(s *step, arg node) action {
	if at := p.moment(arg, s.now); at.Before(s.now) {
		p.errorf(arg, "time cannot go backwards: by this step it is %s", s.now.In(at.Location()).Format(time.RFC3339))
	} else {
		s.now = at
	}
	return func(_ context.Context, w *world) error {
		w.nowMs.Store(s.now.UnixMilli())
		return nil
	}
}

func request(req call.Request) action {
	return func(ctx context.Context, w *world) error {
		own := req // the engine takes it over
		_, err := call.Do(ctx, w.engine, &own)
		return err
	}
}

func onTask(op call.Op) verb {
	return func(p *parser, s *step, arg node) action {
		quest, task, ok := strings.Cut(p.text(arg), "/")
		if !ok {
			p.errorf(arg, "%s takes QUEST/TASK, such as 1001/1", arg.key)
			return nil
		}
		return request(call.Request{
			Op: op, Player: s.player, Quest: new(p.id(arg, quest)), Task: p.id(arg, task), Option: s.option,
		})
	}
}

func (p *parser) open(s *step, arg node) action {
	return request(call.Request{Op: call.OpenBox, Player: s.player, Box: p.text(arg)})
}

func (p *parser) claimAll(s *step, arg node) action {
	fields := p.fields(arg, "class", "area", "quest")
	req := call.Request{Op: call.ClaimAll, Player: s.player, Class: p.text(fields["class"]), Area: p.text(fields["area"])}
	if n, ok := fields["quest"]; ok {
		req.Quest = new(p.id(n, p.text(n)))
	}
	return request(req)
}

func (p *parser) profile(s *step, arg node) action {
	return func(ctx context.Context, w *world) error {
		var patch event.Tags
		if err := patch.UnmarshalJSON(arg.raw); err != nil {
			return fault.New(fault.InvalidRequest, "profile: %v", err)
		}
		return request(call.Request{Op: call.PatchProfile, Player: s.player, Profile: patch})(ctx, w)
	}
}

func (p *parser) publish(_ *step, arg node) action {
	var path string
	if !arg.isMap() {
		path = filepath.FromSlash(p.text(arg))
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(p.name), path)
		}
	}
	return func(ctx context.Context, w *world) (err error) {
		// The blank lines keep the line numbers of the catalog's problems those of the scenario.
		files := []catalog.File{{Name: p.name, Data: append(bytes.Repeat([]byte("\n"), arg.line-1), arg.raw...)}}
		if path == "" {
			if files, err = catalog.WithTables(files); err != nil {
				return err
			}
		} else if files, err = catalog.Read(path); err != nil {
			return fmt.Errorf("%s:%d: %w", p.name, arg.line, err)
		}
		_, err = w.registry.Publish(ctx, registry.Publish{Files: files})
		return err
	}
}

func (p *parser) rollback(_ *step, arg node) action {
	to := p.whole(arg)
	return func(ctx context.Context, w *world) error {
		_, err := w.registry.Rollback(ctx, registry.Rollback{To: to})
		return err
	}
}

func setMode(mode def.ModeName) verb {
	return func(p *parser, _ *step, arg node) action {
		quest := p.id(arg, p.text(arg))
		return func(ctx context.Context, w *world) error { return w.registry.SetMode(ctx, quest, mode) }
	}
}

func (p *parser) list(_ *step, arg node) action {
	lists := map[string][]string{}
	for _, entry := range p.some(arg) {
		if !entry.isList() {
			p.errorf(entry, "%s must be a list of players", entry.key)
			continue
		}
		lists[entry.key] = nil
		for _, item := range entry.children() {
			item.key = "a player"
			lists[entry.key] = append(lists[entry.key], p.text(item))
		}
	}
	return func(ctx context.Context, w *world) error {
		for name, players := range lists {
			if err := w.importList(ctx, name, players); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *parser) source(s *step, arg node) action {
	readings := map[string]reading{}
	for _, entry := range p.some(arg) {
		if string(entry.raw) == `"down"` {
			readings[entry.key] = reading{down: true}
		} else {
			readings[entry.key] = reading{value: p.whole(entry)}
		}
	}
	return func(_ context.Context, w *world) error {
		for name, r := range readings {
			if attr := w.registry.Live().Catalog().Attr(name); attr == nil || attr.Source == "" {
				return fmt.Errorf("no attribute %q has a source in the live catalog", name)
			}
			w.service.set(s.player, name, r)
		}
		return nil
	}
}

func (p *parser) restart(_ *step, arg node) action {
	if len(p.entries(arg)) > 0 {
		p.errorf(arg, "restart takes nothing; write restart: {}")
	}
	return func(ctx context.Context, w *world) error {
		if err := w.engine.Close(ctx); err != nil {
			return err
		}
		return w.boot(ctx)
	}
}

// some reads a mapping that must not be empty, since the step would then do or check nothing.
func (p *parser) some(arg node) []node {
	entries := p.entries(arg)
	if len(entries) == 0 && (arg.isMap() || arg.isNull()) {
		p.errorf(arg, "%s is empty", arg.key)
	}
	return entries
}
