package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/questd/questd/internal/catalog"
)

type checkCommand struct {
	Path   string `arg:"" help:"A catalog file or folder."`
	Strict bool   `help:"Fail on warnings too."`
}

func (c *checkCommand) Run() error {
	files, err := catalog.Read(c.Path)
	if err != nil {
		return listProblems(err)
	}
	parsed, err := catalog.Parse(files)
	if err != nil {
		return listProblems(err)
	}
	printWarnings(parsed.Warnings)
	if c.Strict && len(parsed.Warnings) > 0 {
		return fmt.Errorf("the catalog has %s, and --strict allows none", count(len(parsed.Warnings), "warning"))
	}
	fmt.Printf("%s is valid: %s, %s, %s\n", c.Path, count(len(parsed.Catalog.Quests), "quest"),
		count(len(parsed.Catalog.Attrs), "attribute"), count(len(parsed.Warnings), "warning"))
	return nil
}

// listProblems prints a refused catalog's errors, a line each as editors read them, and sums them up.
func listProblems(err error) error {
	problems, ok := errors.AsType[catalog.Errors](err)
	if !ok {
		return err
	}
	for _, problem := range problems {
		fmt.Fprintln(os.Stderr, problem.String())
	}
	return fmt.Errorf("the catalog has %s", count(len(problems), "error"))
}

func printWarnings(warnings []catalog.Problem) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", warning.String())
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
