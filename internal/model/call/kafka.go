package call

// KafkaPositions lists the partitions that a store has read from.
type KafkaPositions struct {
	Positions []KafkaPosition `json:"positions"`
}

// KafkaPosition is how far a store has applied one partition.
type KafkaPosition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Next      int64  `json:"next" doc:"Every record before this offset has been applied, or is a dead letter."`
	Gap       string `json:"gap,omitempty" doc:"Why the partition is stopped until an operator accepts the gap."`
}
