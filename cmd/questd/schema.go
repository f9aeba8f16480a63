package main

import (
	"bytes"
	"fmt"

	"github.com/questd/questd/internal/catalog"
)

type schemaCommand struct{}

func (*schemaCommand) Run() error {
	_, err := fmt.Printf("%s\n", bytes.TrimSpace(catalog.Schema()))
	return err
}
