// Command questd is the quest server and its tools. Each command has a file of its own.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // a catalog's zones must not depend on the host

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

type cli struct {
	Config  configFile       `placeholder:"FILE" help:"YAML file with a key for any flag. A flag beats its variable, which beats the file."`
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve serveCommand `cmd:"" group:"Run" help:"Run the server."`
	Demo  demoCommand  `cmd:"" group:"Run" help:"Run the server with the sample catalog and simulated players."`

	Check  checkCommand  `cmd:"" group:"Design" help:"Validate a catalog."`
	Test   testCommand   `cmd:"" group:"Design" help:"Run scenarios against the real engine, on a virtual clock."`
	Schema schemaCommand `cmd:"" group:"Design" help:"Print the JSON Schema of a catalog, for editors."`

	Completion completionCommand `cmd:"" group:"Run" help:"Print the line that turns on completion in a shell."`

	Send     sendCommand     `cmd:"" group:"Operate" help:"Send events from JSON, JSON Lines or CSV."`
	Publish  publishCommand  `cmd:"" group:"Operate" help:"Publish a catalog to a running server."`
	Rollback rollbackCommand `cmd:"" group:"Operate" help:"Publish an earlier version again."`
	Versions versionsCommand `cmd:"" group:"Operate" help:"List the published versions."`
	List     listCommand     `cmd:"" group:"Operate" help:"Manage the lists of players that audiences name."`
	Backfill backfillCommand `cmd:"" group:"Operate" help:"Read an attribute from its data service again, for pushes that were lost."`
	Bench    benchCommand    `cmd:"" group:"Operate" help:"Load an empty server, and read the result back."`

	coldCommands
	historyCommands
	profilesCommands
	fleetCommands
	accessCommands
	opsCommands
	observeCommands
	simulateCommands
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills

	parser := newParser(new(cli), kong.BindTo(ctx, (*context.Context)(nil)))
	kongplete.Complete(parser)
	command, err := parser.Parse(os.Args[1:])
	if err != nil {
		fmt.Fprintf(os.Stderr, "questd: %v\nRun questd --help, or questd COMMAND --help, for usage.\n", usageError(err))
		os.Exit(exitUsage)
	}
	if err := command.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "questd: %v\n", err)
		os.Exit(exitFailed)
	}
}

func newParser(grammar *cli, options ...kong.Option) *kong.Kong {
	return kong.Must(grammar, append(options,
		kong.Name("questd"),
		kong.Description("A quest engine for games."),
		kong.DefaultEnvars("QUESTD"),
		kong.Vars{"version": "questd " + version()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)...)
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
