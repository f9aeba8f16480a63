package main

type observeCommands struct {
	Switch switchCommand `cmd:"" group:"Operate" help:"Show the switches, or set one on all nodes."`
}
