package doctor

import (
	"context"
	"fmt"
	"log/slog"
)

// Logger turns the warnings that a part logs as it opens into findings. It is for one goroutine.
func (s Subject) Logger() *slog.Logger { return slog.New(warnings{s}) }

type warnings struct{ about Subject }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (w warnings) WithAttrs([]slog.Attr) slog.Handler             { return w }
func (w warnings) WithGroup(string) slog.Handler                  { return w }

func (w warnings) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	for attr := range record.Attrs {
		text += fmt.Sprintf(" (%s)", attr)
	}
	w.about.Add(Warn, text, "")
	return nil
}
