package main

import (
	"runtime/debug"
	"strings"
)

const unknownVersion = "(devel)"

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return versionOf(build)
	}
	return unknownVersion
}

// versionOf names the release, and the commit if Go recorded one that the release's name does not hold.
func versionOf(build *debug.BuildInfo) string {
	const shortCommit = 12
	var commit, dirty string
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			commit = setting.Value[:min(len(setting.Value), shortCommit)]
		} else if setting.Key == "vcs.modified" && setting.Value == "true" {
			dirty = "+dirty"
		}
	}
	release := strings.TrimPrefix(build.Main.Version, unknownVersion)
	switch {
	case release == "" && commit == "":
		return unknownVersion
	case release == "":
		return commit + dirty
	case strings.Contains(release, commit):
		return release
	default:
		return release + " (" + commit + ")"
	}
}
