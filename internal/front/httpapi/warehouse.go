package httpapi

import (
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/questd/questd/internal/deliver/history"
)

// The headers of a page of everyone's history.
const (
	CursorHeader = "Questd-Cursor"
	MoreHeader   = "Questd-More"
	CoversHeader = "Questd-Covers"
)

const linesType = "application/jsonl"

type warehouseInput struct {
	After string `query:"after" doc:"The cursor of a line or a page. Without it, the oldest rows that are kept come first."`
	Limit int    `query:"limit" minimum:"1" maximum:"10000" default:"1000" doc:"A page also ends at 4 MiB."`
}

func (a *api) warehouseRoutes() {
	handle(a, route{
		role: ReadOnly, id: "list-history", pattern: "GET /v1/admin/history",
		strict:  true, // cursor= in place of after= would start from the oldest row
		summary: "Everyone's history as JSON Lines, resumable with nothing skipped",
		answer:  content{linesType: reflect.TypeFor[history.FeedLine]()},
		headers: map[string]*huma.Header{
			CursorHeader: textHeader("The after of the next page, also if this one is empty."),
			MoreHeader:   textHeader("true if there may be more to read at once, false if the page has caught up."),
			CoversHeader: textHeader("fleet, or node if each node keeps its own file: then follow each."),
		},
	}, a.everyonesHistory)
}

func (a *api) everyonesHistory(x *exchange, in *warehouseInput) error {
	ctx, cancel := x.quick()
	defer cancel()
	page, err := a.History.Feed(ctx, in.After, in.Limit)
	if err != nil {
		return err
	}
	header := x.w.Header()
	header.Set(CursorHeader, page.Next)
	header.Set(MoreHeader, strconv.FormatBool(page.More))
	header.Set(CoversHeader, string(page.Covers))
	if len(page.Lines) == 0 {
		writeHead(x.w, http.StatusOK, linesType, -1) // no line feed follows: a blank line is not JSON
		return nil
	}
	err = x.sendAs(http.StatusOK, linesType, page.Lines[:len(page.Lines)-1])
	if err != nil {
		header.Del(CursorHeader) // nobody may go on from rows that were not sent
	}
	return err
}
