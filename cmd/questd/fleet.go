package main

type fleetCommands struct{}
