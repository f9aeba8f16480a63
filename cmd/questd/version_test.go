package main

import (
	"runtime/debug"
	"testing"
)

func TestTheVersionNamesTheCommit(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ module, commit, modified, want string }{
		{"(devel)", commit, "true", "0123456789ab+dirty"},
		{"v0.0.0-20270101000000-0123456789ab", commit, "false", "v0.0.0-20270101000000-0123456789ab"},
		{"v1.2.0", commit, "false", "v1.2.0 (0123456789ab)"},
		{"v1.2.0", "", "", "v1.2.0"},
		{"", "", "", "(devel)"},
	} {
		build := &debug.BuildInfo{
			Main:     debug.Module{Version: c.module},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: c.commit}, {Key: "vcs.modified", Value: c.modified}},
		}
		if got := versionOf(build); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
