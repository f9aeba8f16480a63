package testenv

import (
	"os/exec"
	"syscall"
)

// setApart gives a server a session, and with it its own share of the cores. MongoDB yields its core hundreds of
// times to make one collection, and in the tests' share each yield waits for all their threads.
// The signal covers a test binary that is interrupted, times out or panics, and so runs no cleanup.
func setApart(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}
