// Package jsonout appends JSON on the paths where reflection would be the main cost.
package jsonout

import (
	"encoding/json"
	"strconv"
	"time"
)

// Comma separates a member from the one before it, if there is one.
func Comma(buf []byte) []byte {
	if last := buf[len(buf)-1]; last != '{' && last != '[' {
		return append(buf, ',')
	}
	return buf
}

// String appends s in quotes. All but plain ASCII is left to encoding/json.
func String(buf []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return append(buf, Must(s)...)
		}
	}
	return append(append(append(buf, '"'), s...), '"')
}

// Int appends prefix, which holds the comma and the name, and then n.
func Int(buf []byte, prefix string, n int64) []byte {
	return strconv.AppendInt(append(buf, prefix...), n, 10)
}

// Time appends prefix and then Unix milliseconds as RFC 3339 in UTC.
func Time(buf []byte, prefix string, ms int64) []byte {
	buf = append(append(buf, prefix...), '"')
	return append(time.UnixMilli(ms).UTC().AppendFormat(buf, time.RFC3339Nano), '"')
}

// List appends ready JSON values as an array.
func List(buf []byte, values [][]byte) []byte {
	buf = append(buf, '[')
	for _, value := range values {
		buf = append(Comma(buf), value...)
	}
	return append(buf, ']')
}

// Must marshals a value of one of the project's own types, for which that cannot fail.
func Must[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
