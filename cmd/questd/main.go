// Command questd is the quest server and its tools. Each command has a file of its own.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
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

	Serve      serveCommand      `cmd:"" group:"Run" help:"Run the server."`
	Demo       demoCommand       `cmd:"" group:"Run" help:"Run the server with the sample catalog and simulated players."`
	Route      routeCommand      `cmd:"" group:"Run" help:"Run a router: one address in front of the nodes that share a Redis."`
	Doctor     doctorCommand     `cmd:"" group:"Run" help:"Check serve's config and each store, and name settings that would lose data."`
	Token      tokenCommand      `cmd:"" group:"Run" help:"Make a token, and add it to a tokens file."`
	Completion completionCommand `cmd:"" group:"Run" help:"Print the line that turns on completion in a shell."`

	Check    checkCommand    `cmd:"" group:"Design" help:"Validate a catalog."`
	Diff     diffCommand     `cmd:"" group:"Design" help:"Say what replacing one catalog with another does to players, with no server."`
	Test     testCommand     `cmd:"" group:"Design" help:"Run scenarios against the real engine, on a virtual clock."`
	Schema   schemaCommand   `cmd:"" group:"Design" help:"Print the JSON Schema of a catalog, for editors."`
	Simulate simulateCommand `cmd:"" group:"Design" help:"Run a catalog over recorded or made-up players, and report what it pays."`
	Clock    clockCommand    `cmd:"" group:"Design" help:"Show a server's time, or move that of a test store forward."`
	Record   recordCommand   `cmd:"" group:"Design" help:"Record the events of a sample of players, for simulate."`

	Send      sendCommand      `cmd:"" group:"Operate" help:"Send events from JSON, JSON Lines or CSV."`
	Publish   publishCommand   `cmd:"" group:"Operate" help:"Publish a catalog to a running server."`
	Rollback  rollbackCommand  `cmd:"" group:"Operate" help:"Publish an earlier version again."`
	Versions  versionsCommand  `cmd:"" group:"Operate" help:"List the published versions."`
	Calendar  calendarCommand  `cmd:"" group:"Operate" help:"List what opens, closes, resets and is published on the coming days."`
	Scheduled scheduledCommand `cmd:"" group:"Operate" help:"List the scheduled publishes, or cancel one."`
	List      listCommand      `cmd:"" group:"Operate" help:"Manage the lists of players that audiences name."`
	Switch    switchCommand    `cmd:"" group:"Operate" help:"Show the switches, or set one on all nodes."`
	Nodes     nodesCommand     `cmd:"" group:"Operate" help:"List the live nodes."`
	Backfill  backfillCommand  `cmd:"" group:"Operate" help:"Read an attribute from its data service again, for pushes that were lost."`
	Kafka     kafkaCommand     `cmd:"" group:"Operate" help:"Show how far Kafka has been read, and accept lost records."`
	Cold      coldCommand      `cmd:"" group:"Operate" help:"Move players between Redis and MongoDB."`
	Profiles  profilesCommand  `cmd:"" group:"Operate" help:"Profiles in MySQL."`
	Store     storeCommand     `cmd:"" group:"Operate" help:"Export or import a whole store."`
	Progress  progressCommand  `cmd:"" group:"Operate" help:"Bring in progress from another system."`
	Bench     benchCommand     `cmd:"" group:"Operate" help:"Load an empty server, and read the result back."`

	Explain  explainCommand  `cmd:"" group:"Support" help:"Say why a player's quests stand as they do, or what an event would do."`
	Trace    traceCommand    `cmd:"" group:"Support" help:"Record what a player's inputs do, on all nodes, for a while."`
	Player   playerCommand   `cmd:"" group:"Support" help:"Change, export or erase one player."`
	Owed     owedCommand     `cmd:"" group:"Support" help:"List, add up or retry the pending grants, and see why deliveries fail."`
	Messages messagesCommand `cmd:"" group:"Support" help:"List or discard the messages that the game has not taken."`
	Quest    questCommand    `cmd:"" group:"Support" help:"Pause a quest, shadow it, or make it live."`
	Job      jobCommand      `cmd:"" group:"Support" help:"Run an action for many players."`
	Funnel   funnelCommand   `cmd:"" group:"Support" help:"Show how far players come in a quest, and what it paid."`
	History  historyCommand  `cmd:"" group:"Support" help:"Read the history, and repair it."`
	Audit    auditCommand    `cmd:"" group:"Support" help:"Print what operators did as JSON Lines, newest first."`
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
