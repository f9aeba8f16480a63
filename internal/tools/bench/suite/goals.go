package main

// goal is a target for a figure of one case, most often compared with another case of the same round.
type goal struct {
	of, against string
	figure      figure
	target      float64
	atMost      bool
}

type figure struct {
	name  string
	value func(of, against measurement) float64
}

var (
	rate      = figure{"rate", func(a, b measurement) float64 { return a.PerSecond / b.PerSecond }}
	questdCPU = figure{"questd's CPU an event", func(a, b measurement) float64 { return a.questdMicros / b.questdMicros }}
	allCPU    = figure{"CPU an event, with Redis's", func(a, b measurement) float64 {
		return (a.questdMicros + a.redisMicros) / (b.questdMicros + b.redisMicros)
	}}
	tail         = figure{"p99", func(a, b measurement) float64 { return a.Latency.P99 / b.Latency.P99 }}
	tailToMedian = figure{"p99 ÷ p50", func(a, b measurement) float64 { return a.Latency.P99 / b.Latency.P50 }}

	peakMemory  = figure{"questd's peak MiB", func(m, _ measurement) float64 { return m.peakMiB }}
	playerBytes = figure{"Redis's bytes a player", func(m, _ measurement) float64 {
		return m.redisBytes / float64(m.Players)
	}}
	perMillion = figure{"seconds, scaled to a million players", func(m, _ measurement) float64 {
		return 1e6 / m.PerSecond
	}}
	tailToCalm = figure{"live p99 ÷ before", func(m, _ measurement) float64 { return m.Latency.P99 / m.Calm.P99 }}
)

func goals(s settings) []goal {
	smallCrowd := crowdBase
	if s.crowdWarm == fullWarm {
		smallCrowd = "gameday"
	}
	headline := []goal{
		{of: "gameday", against: "batched_lock", figure: rate, target: 0.35},
		{of: "game", against: "batched_lock", figure: rate, target: 0.35},
		{of: "gameday, embedded", against: "batched_lock", figure: rate, target: 0.15},
		{of: "gameday, 3,000 dormant", against: "gameday", figure: questdCPU, target: 1.2, atMost: true},
		{of: "gameday, 3,000 dormant", against: "gameday", figure: allCPU, target: 1.2, atMost: true},
		{of: "veteran, 2,000 finished", against: "veteran, 200 finished", figure: questdCPU, target: 1.2, atMost: true},
		{of: "veteran, 2,000 finished", against: "veteran, 200 finished", figure: allCPU, target: 1.2, atMost: true},
		{of: crowd, against: smallCrowd, figure: rate, target: 0.6},
		{of: crowd, figure: peakMemory, target: 1024, atMost: true},
		{of: "gameday, half of peak", against: "gameday, idle", figure: tailToMedian, target: 10, atMost: true},
		{of: "write", against: "batched_lock", figure: rate, target: 1},
		{of: "firehose", against: "batched_lock", figure: rate, target: 15},
		{of: "filter", against: "bare_ack", figure: rate, target: 0.45},
		{of: "lobby", against: "lobby_one_by_one", figure: rate, target: 14},
		{of: "gameday", figure: playerBytes, target: 13_500, atMost: true},
		{of: "midnight", figure: perMillion, target: 60, atMost: true},
		{of: "midnight", figure: tailToCalm, target: 2, atMost: true},
	}
	if s.headline {
		return headline
	}
	return append(headline, furtherGoals...)
}

var furtherGoals = []goal{
	{of: "write", against: "one_at_a_time", figure: rate, target: 4},
	{of: "write", against: "write, no probes", figure: rate, target: 0.97},
	{of: "write, 10,000 quests", against: "write, 100 quests", figure: rate, target: 0.9},
	{of: "filter, 10,000 quests", against: "filter, 100 quests", figure: rate, target: 0.9},
	{of: "write, 300 started", against: "write, 3 started", figure: rate, target: 0.75},
	{of: "write, a million players", against: "write", figure: rate, target: 0.8},
	{of: "write, 10,000 connections", against: "write", figure: rate, target: 0.8},
	{of: "overload", against: "write", figure: rate, target: 0.8},
	{of: "half of peak", against: "idle", figure: tailToMedian, target: 10, atMost: true},
	{of: "half of peak, one hot player", against: "half of peak", figure: tail, target: 2, atMost: true},
}
