package e2e

import (
	"bufio"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/questd/questd/internal/model/fault"
	"github.com/questd/questd/internal/test/harness"
	"github.com/questd/questd/internal/test/testenv"
)

func TestAPlayersTokenSeesNothingOfHiddenQuestsOperatorsOrServers(t *testing.T) {
	t.Parallel()
	const secret = "operator-0123456789abcdef0123456789abcdef"
	catalog := harness.File(t, "quests.yaml", `
attributes: {battle: {}}
quests:
  - {id: 1, tasks: [{id: 1, complete: {when: {count: battle, at_least: 3}}, claim: {when: manual, do: [{grant: gem}]}}]}
  - {id: 77001, window: {from: "2099-01-01T00:00:00Z"}, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]}
  - {id: 77002, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]}
  - {id: 77004, audience: {profile: {tester: yes-please}}, tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]}
  - {id: 3, audience: {profile: {platform: ios}}, tasks: [{id: 1, complete: {when: {count: battle, at_least: 9}}}]}
  - {id: 2, requires: [1, 77001, 77004], tasks: [{id: 1, complete: {when: {count: battle, at_least: 1}}}]}
`)
	redis := testenv.Redis(t)
	tokens := harness.File(t, "tokens", "ops operator "+secret+"\n")
	server := harness.Serve(t, "--catalog", catalog, "--tokens", tokens, "--redis", redis.URL)
	operator := server.As(secret)
	operator.Send(`{"player": "ann", "attr": "battle"}`)
	operator.Do("POST", "/v1/admin/players/ann/actions", `{"action": "complete", "quest": 1}`).Want(200)
	operator.Do("POST", "/v1/admin/players/ann/export", "").Want(200)
	operator.Do("PUT", "/v1/admin/quests/77002/mode", `{"mode": "paused"}`).Want(200)

	// The signer's clock is a minute ahead.
	ahead := time.Now().Add(time.Minute)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		Issuer: "ops", Subject: "ann", Audience: jwt.ClaimStrings{"questd"},
		NotBefore: jwt.NewNumericDate(ahead), ExpiresAt: jwt.NewNumericDate(ahead.Add(time.Hour)),
	}).SignedString([]byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	player := server.As(token)

	whole := operator.Do("GET", "/v1/players/ann/history", "").Want(200).Body
	own := player.Do("GET", "/v1/players/ann/history", "").Want(200).Body
	own += player.Do("GET", "/v1/players/ann/quests", "").Want(200).Unstamped()
	for _, private := range []string{`"quest":77002`, `"action"`, `"export-player"`, `"operator"`} {
		if !strings.Contains(whole, private) || strings.Contains(own, private) {
			t.Errorf("%s should be in the operator's answer alone:\n%s\n%s", private, whole, own)
		}
	}
	if !strings.Contains(own, `"requires":[1],`) || !strings.Contains(own, `"to":"claimable"`) {
		t.Errorf("the player sees %s", own)
	}
	for _, path := range []string{"/quests/ID", "/history?quest=ID"} {
		answer := func(id string) string {
			body := player.Do("GET", "/v1/players/ann"+strings.Replace(path, "ID", id, 1), "").Body
			return strings.ReplaceAll(body, id, "ID")
		}
		if none := answer("77003"); answer("77001") != none || answer("77002") != none {
			t.Errorf("%s tells a hidden quest from none", path)
		}
	}

	// A profile's change is news about every quest that reads the profile, but only to those who may know of it.
	operator.Do("PUT", "/v1/players/ann/profile", `{"platform": "ios"}`).Want(200)
	stream, err := player.Open("GET", "/v1/players/ann/stream", "")
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Body.Close()
	operator.Do("PUT", "/v1/players/ann/profile", `{"platform": "pc"}`).Want(200)
	for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
		if strings.Contains(lines.Text(), "77004") {
			t.Fatalf("the stream says %s", lines.Text())
		}
		if strings.Contains(lines.Text(), `"hidden":[3]`) {
			break
		}
	}

	redis.Kill()
	for _, reply := range []harness.Reply{
		player.Do("GET", "/v1/players/ann/grants", ""), player.Do("GET", "/readyz", ""), server.Do("GET", "/readyz", ""),
	} {
		if detail := reply.Problem(503, fault.Unavailable).Detail; strings.ContainsAny(detail, ":0123456789") {
			t.Errorf("an outsider is told %q", detail)
		}
	}
	if detail := operator.Do("GET", "/readyz", "").Problem(503, fault.Unavailable).Detail; !strings.Contains(detail, "store") {
		t.Errorf("an operator is told only %q", detail)
	}
}
