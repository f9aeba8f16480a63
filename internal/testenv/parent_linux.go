package testenv

import (
	"os/exec"
	"syscall"
)

// dieWithParent covers a test binary that times out or panics, and so runs no cleanup.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
