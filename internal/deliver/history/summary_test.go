package history

import "testing"

func TestASummarySaysWhatWasDoneToWhat(t *testing.T) {
	for _, c := range []struct{ what, detail, want string }{
		{"move-clock", `POST /v1/admin/clock {"by":"+3d"}`, "Move the test clock by +3d"},
		{"move-clock", `POST /v1/admin/clock {"to":"2040-01-07T10:00:00Z"}`, "Move the test clock to 2040-01-07T10:00:00Z"},
		{"schedule-publish", "POST /v1/admin/catalog/scheduled?at=%2B2h&note=gems (9 bytes)", `Schedule a publish for +2h: "gems"`},
		{"cancel-scheduled", "DELETE /v1/admin/catalog/scheduled/4", "Cancel scheduled publish 4"},
		{"put-quest-mode", "PUT /v1/admin/quests/2/mode", "Change the mode of quest 2"}, // refused before its body was read
	} {
		var a Action
		a.What, a.Detail = c.what, c.detail
		if got := a.summary(); got != c.want {
			t.Errorf("%s is put as %q, not %q", c.detail, got, c.want)
		}
	}
}
