//go:build !linux

package testenv

import "os/exec"

// setApart does nothing: only Linux would end such a server with its parent.
func setApart(*exec.Cmd) {}
