package spool

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strconv"
)

// A segment is its header, then a line for each record: eight hex digits of CRC-32C, a space and the record.
// With lines, damage to one record spares those after it.
const (
	format       = 1
	headerPrefix = "questd-spool "
	header       = headerPrefix + "1\n"
	sumBytes     = len("00000000 ")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func appendSum(buf, record []byte) []byte {
	return fmt.Appendf(buf, "%08x ", crc32.Checksum(record, castagnoli))
}

func appendRecord(buf, record []byte) []byte {
	if bytes.IndexByte(record, '\n') >= 0 {
		record = bytes.ReplaceAll(record, []byte{'\n'}, []byte{' '})
	}
	return append(append(appendSum(buf, record), record...), '\n')
}

// checkFormat refuses only a header that is whole and names a later format. Any other is damage, for parse to report.
func checkFormat(data []byte) error {
	line, _, whole := bytes.Cut(data, []byte{'\n'})
	if digits, ok := bytes.CutPrefix(line, []byte(headerPrefix)); ok && whole {
		if n, err := strconv.Atoi(string(digits)); err == nil && n > format {
			return fmt.Errorf("it has format %d, and this questd reads only up to %d: upgrade questd", n, format)
		}
	}
	return nil
}

// parse drops a last line that is torn: its Append never returned, so the caller still has the record.
func parse(data []byte) (records, damaged [][]byte, err error) {
	if err := checkFormat(data); err != nil {
		return nil, nil, err
	}
	var sum []byte
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(header))) {
		line, whole := bytes.CutSuffix(line, []byte{'\n'})
		if len(line) >= sumBytes {
			sum = appendSum(sum[:0], line[sumBytes:])
			if bytes.HasPrefix(line, sum) {
				records = append(records, line[sumBytes:])
				continue
			}
		}
		if whole && len(line) > 0 {
			damaged = append(damaged, line)
		}
	}
	return records, damaged, nil
}
