package main

// benchCase is one run of `questd bench` against one configuration of the server.
type benchCase struct {
	name     string
	bench    string
	serve    string
	switches []string
	embedded bool
	share    float64 // if set, the run's --rate is this much of the round's write rate
}

// few keeps the window small when players are few. A deep one would fold many events into each commit.
const few = "--credits 512"

var cases = []benchCase{
	{name: "write"},
	{name: "write, no probes", serve: "--no-probes"},
	{name: "write with switches", switches: []string{"compare_and_set", "record_cache"}},
	{name: "firehose", bench: "--workload firehose"},
	{name: "filter", bench: "--workload filter"},
	{name: "lobby", bench: "--workload lobby"},
	{name: "write, 100 quests", bench: "--quests 100"},
	{name: "write, 10,000 quests", bench: "--quests 10000"},
	{name: "filter, 100 quests", bench: "--workload filter --quests 100"},
	{name: "filter, 10,000 quests", bench: "--workload filter --quests 10000"},
	{name: "write, 3 started", bench: "--players 5000 --started 3", serve: few},
	{name: "write, 300 started", bench: "--players 5000 --started 300", serve: few},
	{name: "write, a million players", bench: "--players 1000000"},
	{name: "write, 10,000 connections", bench: "--idle 10000"},
	{name: "idle", bench: "--rate 200 --conns 1"},
	{name: "half of peak", bench: "--conns 1", share: 0.5},
	{name: "half of peak, one hot player", bench: "--conns 1 --hot 50", share: 0.5},
	{name: "overload", bench: "--workload overload", share: 10},
	{name: "http", bench: "--workload http --conns 8"},
	{name: "embedded", embedded: true},
}

// goal compares a figure of one case with one of another, within each round.
type goal struct {
	of, against string
	target      float64
	atMost      bool
	figures     func(of, against measurement) float64 // the ratio of their rates if nil
}

var goals = []goal{
	{of: "write", against: "one_at_a_time", target: 4},
	{of: "write", against: "batched_lock", target: 0.75},
	{of: "write with switches", against: "batched_cas", target: 1},
	{of: "firehose", against: "batched_lock", target: 10},
	{of: "filter", against: "bare_ack", target: 0.25},
	{of: "lobby", against: "lobby_one_by_one", target: 10},
	{of: "write", against: "write, no probes", target: 0.97},
	{of: "write, 10,000 quests", against: "write, 100 quests", target: 0.9},
	{of: "filter, 10,000 quests", against: "filter, 100 quests", target: 0.9},
	{of: "write, 300 started", against: "write, 3 started", target: 0.75},
	{of: "write, a million players", against: "write", target: 0.8},
	{of: "write, 10,000 connections", against: "write", target: 0.8},
	{of: "overload", against: "write", target: 0.8},
	{
		of: "half of peak", against: "idle", target: 10, atMost: true,
		figures: func(busy, idle measurement) float64 { return busy.Latency.P99 / idle.Latency.P50 },
	},
	{
		of: "half of peak, one hot player", against: "half of peak", target: 2, atMost: true,
		figures: func(hot, even measurement) float64 { return hot.Latency.P99 / even.Latency.P99 },
	},
}
