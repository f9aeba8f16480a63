package store

import "context"

const entriesPerPage = 256

// EachPage shows all that waits in a partition's outbox, oldest first, and trims nothing.
func EachPage(ctx context.Context, from Outboxes, outbox Outbox, partition int, visit func([]Entry) error) error {
	for after := int64(0); ; {
		page, err := from.ReadOutboxAfter(ctx, outbox, partition, after, entriesPerPage)
		if err != nil {
			return err
		}
		if err := visit(page); err != nil || len(page) < entriesPerPage {
			return err
		}
		after = page[len(page)-1].Seq
	}
}
