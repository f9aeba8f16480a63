package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/questd/questd/internal/node"
	"github.com/questd/questd/internal/tools/doctor"
)

type doctorCommand struct {
	serveCommand
	JSON   bool `name:"json" help:"Print the findings as JSON."`
	Strict bool `help:"Fail on warnings too."`
}

func (c *doctorCommand) Run(ctx context.Context, file *settings) error {
	c.Sources = file.sources
	report, err := node.Examine(ctx, c.Config)
	if err != nil {
		return err
	}
	if !c.JSON {
		printFindings(report.Findings)
	} else if err := json.NewEncoder(os.Stdout).Encode(report); err != nil {
		return err
	}
	summary := fmt.Sprintf("%s, %s of losing data, %s",
		count(report.Count(doctor.Fail), "failure"), count(report.Count(doctor.Risk), "risk"),
		count(report.Count(doctor.Warn), "warning"))
	if report.Count(doctor.Fail, doctor.Risk) > 0 || c.Strict && report.Count(doctor.Warn) > 0 {
		return errors.New(summary)
	}
	if !c.JSON {
		fmt.Printf("\n%s.\n", summary)
	}
	return nil
}

func printFindings(findings []doctor.Finding) {
	const indent = "\n        "
	subject := ""
	for _, finding := range findings {
		if finding.Subject != subject {
			subject = finding.Subject
			fmt.Println(subject)
		}
		text := finding.Text
		if finding.Fix != "" {
			text += "\nfix: " + finding.Fix
		}
		fmt.Printf("  %-4s  %s\n", finding.Level, strings.ReplaceAll(text, "\n", indent))
	}
}
