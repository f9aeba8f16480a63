package intake

import (
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/questd/questd/internal/model/event"
)

// AppendJSON appends a checked event as one line of JSON, without the line feed. ParseEvent reads it back.
func AppendJSON(dst []byte, ev *event.Event) []byte {
	dst = append(dst, '{')
	if ev.ID != "" {
		dst = append(appendText(append(dst, `"id":`...), ev.ID), ',')
	}
	dst = appendText(append(dst, `"player":`...), ev.Player)
	if ev.HasKey {
		dst = fmt.Appendf(dst, `,"key":[%d,%d,%d]`, ev.Key[0], ev.Key[1], ev.Key[2])
	} else {
		dst = appendText(append(dst, `,"attr":`...), ev.Attr)
	}
	if ev.HasDelta {
		dst = strconv.AppendInt(append(dst, `,"delta":`...), ev.Delta, 10)
	}
	if ev.HasValue {
		dst = strconv.AppendInt(append(dst, `,"value":`...), ev.Value, 10)
	}
	if ev.TimeMs != 0 {
		dst = time.UnixMilli(ev.TimeMs).UTC().AppendFormat(append(dst, `,"time":"`...), time.RFC3339Nano)
		dst = append(dst, '"')
	}
	if len(ev.Tags) > 0 {
		dst = append(dst, `,"tags":{`...)
		for _, tag := range ev.Tags {
			dst = append(appendText(dst, tag.Name), ':')
			if tag.Value.Kind == event.Text {
				dst = appendText(dst, tag.Value.Text)
			} else {
				dst = append(dst, tag.Value.String()...)
			}
			dst = append(dst, ',')
		}
		dst[len(dst)-1] = '}'
	}
	return append(dst, '}')
}

func appendText(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it fails only on bad UTF-8, which no reader lets through
	return dst
}
