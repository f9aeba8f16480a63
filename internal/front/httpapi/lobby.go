package httpapi

import (
	"net/http"
	"strings"
	"time"

	"github.com/questd/questd/client"
	"github.com/questd/questd/internal/model/call"
)

type lobbyInput struct {
	PlayerPath
	Filter
	Language
	Viewing
	Since string `query:"since" doc:"An earlier lobby's cursor. The answer has only what differs from that lobby."`
	Known string `header:"If-None-Match" doc:"An earlier lobby's ETag. The answer is 304 if nothing shown has changed."`
}

type badgesInput struct {
	PlayerPath
	Filter
}

func (a *api) lobbyRoutes() {
	handle(a, route{
		role: Display, id: "list-quests", pattern: "GET /v1/players/{player}/quests",
		summary: "A player's visible quests", answer: jsonOf[client.Lobby](), tagged: true,
	}, serveLobby)
	handle(a, route{
		role: Display, id: "get-badges", pattern: "GET /v1/players/{player}/badges",
		summary: "How many tasks a player can claim now", answer: jsonOf[client.Badges](),
	}, func(x *exchange, in *badgesInput) error {
		return x.call(in.request(call.Badges, in.Player))
	})
}

func serveLobby(x *exchange, in *lobbyInput) error {
	req := in.request(call.Quests, in.Player)
	req.Lang, req.View, req.Since = in.wish(), in.View, in.Since
	req.Known = tagsIn(x.r.Header.Values("If-None-Match"))
	ctx, cancel := x.quick()
	defer cancel()
	answer := call.Await(ctx, x.api.Service, req)
	if answer.Err != nil {
		return answer.Err
	}
	header := x.w.Header()
	// The tag is weak, since `now` and the encoding may differ. No cache may answer without asking.
	header.Set("ETag", `W/"`+answer.Tag+`"`)
	header.Set("Cache-Control", "private, no-cache")
	header.Add("Vary", "Accept-Language")
	header.Set("Date", time.UnixMilli(answer.NowMs).UTC().Format(http.TimeFormat))
	if answer.Body == nil || in.Known == "*" {
		x.w.WriteHeader(http.StatusNotModified)
		return nil
	}
	return x.pass(answer.Body)
}

// tagsIn reads If-None-Match, which compares weak and strong tags alike.
func tagsIn(lines []string) (tags []string) {
	for _, line := range lines {
		for tag := range strings.SplitSeq(line, ",") {
			tags = append(tags, strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		}
	}
	return tags
}
