package main

import "fmt"

// benchCase is one run of a load against one configuration of the server.
type benchCase struct {
	name     string
	bench    string
	serve    string
	embedded bool
	// gameday makes the load the yardstick's gameday or, without one, `questd bench --workload game`.
	// Both know the flags that such a case gives.
	gameday bool
	// The run's --rate is the share of the rate that the case named peak reached in this round.
	peak  string
	share float64
	rate  int
}

const (
	fullWarm  = 20
	crowd     = "gameday, ten times the players"
	crowdBase = "gameday, warmed as the crowd"
	// few keeps the window small when players are few. A deep one would fold many events into each commit.
	few = "--credits 512"
)

// cases are in the order of running: the headline's first, and of those the long ones last.
func cases(s settings) []benchCase {
	all := headlineCases(s)
	if s.headline {
		return all
	}
	return append(all, furtherCases...)
}

func headlineCases(s settings) []benchCase {
	size := func(players, warm int) string {
		return fmt.Sprintf("--seed %d --players %d --warm %d --events %d", s.seed, players, warm, s.events)
	}
	usual := size(s.players, fullWarm)
	veterans := fmt.Sprintf("--workload veteran --seed %d --players %d", s.seed, max(s.players/100, 1))
	all := []benchCase{
		{name: "gameday", gameday: true, bench: usual},
		{name: "write"},
		{name: "firehose", bench: "--workload firehose"},
		{name: "filter", bench: "--workload filter"},
		{name: "lobby", bench: "--workload lobby"},
		{name: "gameday, idle", gameday: true, bench: size(max(s.players/10, minPlayers), fullWarm), rate: 200},
		{name: "gameday, half of peak", gameday: true, bench: usual, peak: "gameday", share: 0.5},
		{name: "veteran, 200 finished", bench: veterans + " --finished 200"},
		{name: "veteran, 2,000 finished", bench: veterans + " --finished 2000"},
		{name: "gameday, 3,000 dormant", gameday: true, bench: usual + " --dormant 3000"},
		{name: "gameday, embedded", gameday: true, bench: usual, embedded: true},
		{name: "midnight", bench: fmt.Sprint("--workload midnight --players ", s.midnight)},
	}
	if s.crowdWarm != fullWarm {
		all = append(all, benchCase{name: crowdBase, gameday: true, bench: size(s.players, s.crowdWarm)})
	}
	return append(all,
		benchCase{name: crowd, gameday: true, bench: size(10*s.players, s.crowdWarm)},
		benchCase{name: "game", bench: "--workload game " + usual})
}

var furtherCases = []benchCase{
	{name: "write, no probes", serve: "--no-probes"},
	{name: "write, 100 quests", bench: "--quests 100"},
	{name: "write, 10,000 quests", bench: "--quests 10000"},
	{name: "filter, 100 quests", bench: "--workload filter --quests 100"},
	{name: "filter, 10,000 quests", bench: "--workload filter --quests 10000"},
	{name: "write, 3 started", bench: "--players 5000 --started 3", serve: few},
	{name: "write, 300 started", bench: "--players 5000 --started 300", serve: few},
	{name: "write, a million players", bench: "--players 1000000"},
	{name: "write, 10,000 connections", bench: "--idle 10000"},
	{name: "idle", bench: "--conns 1", rate: 200},
	{name: "half of peak", bench: "--conns 1", peak: "write", share: 0.5},
	{name: "half of peak, one hot player", bench: "--conns 1 --hot 50", peak: "write", share: 0.5},
	{name: "overload", bench: "--workload overload", peak: "write", share: 10},
	{name: "http", bench: "--workload http --conns 8"},
	{name: "embedded", embedded: true},
}
