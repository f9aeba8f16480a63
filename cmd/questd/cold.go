package main

type coldCommands struct{}
