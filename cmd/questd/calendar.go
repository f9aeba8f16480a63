package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/questd/questd/internal/catalog/registry"
	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/tools/apiclient"
)

type calendarCommand struct {
	From string `env:"-" placeholder:"DATE" help:"The first day, such as 2027-01-08 (default today)."`
	Days int    `env:"-" default:"7" help:"How many days."`
	Zone string `default:"UTC" placeholder:"NAME" help:"The zone of the days and times (default UTC)."`
	Find string `env:"-" placeholder:"TEXT" help:"Only quests with this in their id, name, class or area."`
	JSON bool   `name:"json" env:"-" help:"Print JSON."`
	remote
}

// appointment is one line of the calendar.
type appointment struct {
	at   time.Time
	what string
}

func (c *calendarCommand) Run(ctx context.Context) error {
	query := url.Values{"from": {c.From}, "days": {strconv.Itoa(c.Days)}, "zone": {c.Zone}, "find": {c.Find}}
	req := apiclient.Request{Method: http.MethodGet, Path: "/v1/admin/calendar", Query: query}
	calendar, err := ask[registry.Calendar](ctx, &c.remote, req, nil)
	if err != nil {
		return err
	}
	if c.JSON {
		return printIndented(calendar)
	}
	list := appointments(&calendar)
	sayf("It is %s in %s.", calendar.Now.Format(calendarTime), calendar.Zone)
	for _, one := range list {
		sayf("%s  %s", one.at.Format(calendarTime), one.what)
	}
	if len(list) == 0 {
		sayf("Nothing opens, closes or resets on these days.")
	}
	if calendar.MoreRows > 0 {
		sayf("%d more timings are left out; narrow it with --find.", calendar.MoreRows)
	}
	return nil
}

const calendarTime = "Mon 2006-01-02 15:04"

func appointments(calendar *registry.Calendar) (list []appointment) {
	add := func(at time.Time, what, whom string) {
		if !at.Before(calendar.Days[0]) && at.Before(calendar.Until) {
			list = append(list, appointment{at, fmt.Sprintf("%-11s %s", what, whom)})
		}
	}
	for _, s := range calendar.Publishes {
		add(s.At, "publish", fmt.Sprintf("%d, %s: %s", s.ID, stateOf(s), changesOf(s)))
	}
	for _, row := range calendar.Rows {
		quests := questsOf(row)
		for _, opening := range row.Openings {
			add(opening.From, "opens", quests)
			add(opening.Until, "closes", quests)
			if opening.ClaimsUntil.After(opening.Until) {
				add(opening.ClaimsUntil, "claims end", quests)
			}
		}
		for _, at := range row.Resets {
			add(at, "resets", quests)
		}
		add(row.Unlisted, "and so on", quests)
	}
	slices.SortStableFunc(list, func(a, b appointment) int { return a.at.Compare(b.at) })
	return list
}

func questsOf(row registry.CalendarRow) string {
	const shown = 3
	var names []string
	for _, q := range row.Quests[:min(len(row.Quests), shown)] {
		names = append(names, fmt.Sprintf("%d %s", q.ID, cmp.Or(q.Name, "(no name)")))
	}
	text := strings.Join(names, ", ")
	if row.QuestCount > shown {
		text += fmt.Sprintf(" and %d more", row.QuestCount-shown)
	}
	if row.Mode != def.Live {
		text += fmt.Sprintf(" (%s)", row.Mode)
	}
	if row.PlayerZone {
		text += " (by each player's zone)"
	}
	return text
}
