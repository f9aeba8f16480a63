package main

type observeCommands struct {
	Doctor doctorCommand `cmd:"" group:"Run" help:"Check serve's config and each store, and name settings that would lose data."`
	Switch switchCommand `cmd:"" group:"Operate" help:"Show the switches, or set one on all nodes."`
}
