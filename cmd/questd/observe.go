package main

type observeCommands struct{}
