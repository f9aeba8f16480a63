package main

type profilesCommands struct{}
