package history

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
)

// sqlTimeLayout is a DATETIME(3) to MySQL, and text that sorts by time to SQLite.
const sqlTimeLayout = "2006-01-02 15:04:05.000"

func sqlTime(ms int64) string { return time.UnixMilli(ms).UTC().Format(sqlTimeLayout) }

// orNull stores what does not apply as NULL.
func orNull[T string | int64](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

type scanner func(any) error

func (s scanner) Scan(value any) error { return s(value) }

// nullable scans NULL as the zero value.
func nullable[T any](into *T) sql.Scanner {
	return scanner(func(value any) error {
		var read sql.Null[T]
		err := read.Scan(value)
		*into = read.V
		return err
	})
}

func instant(into *time.Time) sql.Scanner {
	return scanner(func(value any) (err error) {
		switch value := value.(type) {
		case time.Time:
			*into = value
		case string:
			*into, err = time.Parse(sqlTimeLayout, value)
		default:
			err = fmt.Errorf("a time is stored as %T", value)
		}
		return err
	})
}

func date(into *string) sql.Scanner {
	return scanner(func(value any) error {
		if day, ok := value.(time.Time); ok {
			value = day.Format(time.DateOnly)
		}
		return nullable(into).Scan(value)
	})
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// clip makes text fit a column.
func clip(text string, maxBytes int) string {
	const ellipsis = "…"
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len(ellipsis)], "") + ellipsis
}
