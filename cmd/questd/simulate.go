package main

type simulateCommands struct{}
