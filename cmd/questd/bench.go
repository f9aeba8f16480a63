package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/questd/questd/internal/tools/bench"
)

type benchCommand struct {
	remote
	bench.Options
	JSON bool `name:"json" help:"Print the result as JSON."`
}

func (c *benchCommand) Run(ctx context.Context) error {
	result, err := bench.Run(ctx, c.client(), c.Options, os.Stderr)
	if err != nil {
		return err
	}
	if !c.JSON {
		fmt.Println(result)
	} else if err := json.NewEncoder(os.Stdout).Encode(result); err != nil {
		return err
	}
	if !result.Verified {
		return errors.New("what was read back is not what was sent")
	}
	return nil
}
