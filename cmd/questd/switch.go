package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/questd/questd/internal/front/httpapi"
	"github.com/questd/questd/internal/model/jsonout"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/internal/tools/apiclient"
)

const switchesPath = "/v1/admin/switches"

type switchCommand struct {
	Name string        `arg:"" optional:"" help:"Only this switch."`
	Mode switches.Mode `arg:"" optional:"" help:"Set it to off, shadow or on."`
	remote
}

func (c *switchCommand) Validate() error {
	if c.Mode == "" {
		return nil
	}
	return c.Mode.Check()
}

func (c *switchCommand) Run(ctx context.Context) error {
	var list httpapi.SwitchList
	if err := c.client().Get(ctx, switchesPath, &list); err != nil {
		return err
	}
	if c.Name == "" && c.Mode == "" {
		return printSwitches(list.Switches)
	}
	var names []string
	for _, s := range list.Switches {
		names = append(names, s.Name)
	}
	i := slices.Index(names, c.Name)
	switch {
	case i < 0:
		return fmt.Errorf("there is no switch %q; there are %s", c.Name, strings.Join(names, ", "))
	case c.Mode == "":
		return printSwitches(list.Switches[i : i+1])
	}
	var now switches.Status
	req := apiclient.Request{
		Method: http.MethodPut, Path: switchesPath + "/" + apiclient.Segment(c.Name),
		Body: jsonout.Must(httpapi.SwitchMode{Mode: c.Mode}),
	}
	if err := c.client().Do(ctx, req, &now); err != nil {
		return err
	}
	fmt.Printf("%s is %s; it was %s.\n", now.Name, now.Mode, list.Switches[i].Mode)
	return nil
}

func printSwitches(list []switches.Status) error {
	table := newTable("NAME", "MODE", "DEFAULT", "COMPARED", "DIFFERED", "WHEN ON")
	for _, s := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\n", s.Name, s.Mode, s.Default, s.Compared, s.Differed, s.Doc)
	}
	return table.Flush()
}
