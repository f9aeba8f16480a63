package main

import (
	"fmt"

	"github.com/questd/questd/internal/front/access"
)

type tokenCommand struct {
	Name   string `arg:"" help:"Who holds it; the audit trail shows this name."`
	Roles  string `arg:"" help:"ingest, display, read-only, designer, support or operator; several take commas."`
	Tokens string `placeholder:"FILE" help:"Add it to this file, and print the token. Without it, print the file's line."`

	token, line string
}

// AfterApply makes the token, so that a bad name or role is wrong usage.
func (c *tokenCommand) AfterApply() (err error) {
	c.token, c.line, err = access.NewToken(c.Name, c.Roles)
	return err
}

func (c *tokenCommand) Run() error {
	if c.Tokens == "" {
		_, err := fmt.Print(c.line)
		return err
	}
	if err := access.AppendLine(c.Tokens, c.line); err != nil {
		return fmt.Errorf("--tokens: %w", err)
	}
	_, err := fmt.Println(c.token)
	return err
}
