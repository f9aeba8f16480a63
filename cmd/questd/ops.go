package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/tools/apiclient"
)

// supportPatience rides out a busy node or a restart. Every such call may be repeated, or has a key.
const supportPatience = 10 * time.Second

// support is the flags of a command whose answer is shown in words, or as it came.
type support struct {
	remote
	JSON bool `name:"json" env:"-" help:"Print the answer as JSON."`
}

func adminPlayer(player, rest string) string {
	return "/v1/admin/players/" + apiclient.Segment(player) + rest
}

// ask sends body, unless it is nil, and decodes the answer.
func ask[T any](ctx context.Context, r *remote, req apiclient.Request, body any) (answer T, err error) {
	req.Patience = supportPatience
	if body != nil {
		req.Body = jsonout.Must(body)
	}
	err = r.client().Do(ctx, req, &answer)
	return answer, err
}

// show asks, and prints the answer.
func show[T any](ctx context.Context, s *support, req apiclient.Request, body any, words func(*T)) error {
	answer, err := ask[T](ctx, &s.remote, req, body)
	if err != nil {
		return err
	}
	if s.JSON {
		return printIndented(answer)
	}
	words(&answer)
	return nil
}

func printIndented(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// sayf prints one line, in which players' and designers' text cannot drive the terminal.
func sayf(format string, args ...any) { fmt.Println(harmless(fmt.Sprintf(format, args...))) }

func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// keyed is a POST that takes effect once, however often it is sent.
func keyed(path, key string) apiclient.Request {
	return apiclient.Request{
		Method: http.MethodPost, Path: path, Header: http.Header{"Idempotency-Key": {cmp.Or(key, rand.Text())}},
	}
}
