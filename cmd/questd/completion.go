package main

import "fmt"

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Each shell asks questd itself, with the line so far in COMP_LINE, and falls back on file names.
var completions = map[string]string{
	"bash": "complete -o default -C questd questd",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C questd questd",
	"fish": "complete -c questd -a '(COMP_LINE=(commandline -cp) questd)'",
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completions[c.Shell])
	return err
}
