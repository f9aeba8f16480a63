package history

import "testing"

func TestOldAuditRowsLoseAnErasedIDAndNothingElse(t *testing.T) {
	for _, c := range []struct{ what, player, detail, want string }{
		{"start-job", "1", `POST /j {"quest":1,"players":["1","11","1"],"task":1}`, `POST /j {"quest":1,"players":["…","11","…"],"task":1}`},
		{"start-job", `a"]b`, `POST /j {"players": ["x", "a\"]b"]}`, `POST /j {"players": ["x", "…"]}`},
		{"put-list", "7", "PUT /lists/7 7\n7\n77", "PUT /lists/7 …\n…\n77"},
		{"put-list", "7", "PUT /lists/a (7 bytes)", "PUT /lists/a (7 bytes)"},
		{"export-player", "a b", "POST /v1/admin/players/a%20b/export", "POST /v1/admin/players/…/export"},
	} {
		if got := (Action{What: c.what, Detail: c.detail}).without(c.player).Detail; got != c.want {
			t.Errorf("without %q, %q became %q, want %q", c.player, c.detail, got, c.want)
		}
	}
}
