package intake

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/questd/questd/internal/model/event"
	"github.com/questd/questd/internal/model/fault"
)

// roundedFrom is the size from which spreadsheets write a number with an exponent unasked.
const roundedFrom = 1e11

var (
	// A spreadsheet shows a long number so, and saves only the digits that it shows.
	rounded = regexp.MustCompile(`^-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+$`)
	// 42.0 and 1,234: an id that was formatted as a quantity.
	formatted = regexp.MustCompile(`^(?:\d+[.,]0+|\d{1,3}(?:,\d{3})+)$`)
	// Thousands marks that cannot be a decimal mark.
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:(?:[ '’\x{A0}\x{202F}]\d{3})+|(?:,\d{3}){2,}|(?:\.\d{3}){2,})$`)
	// 1,000 and 1.000 are a thousand in one country and one in the next.
	twoFaced     = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	zeroFraction = regexp.MustCompile(`^([-+]?\d+)[.,]0+$`)
	decimal      = regexp.MustCompile(`^-?(?:0|[1-9]\d*)(?:[.,]\d+|(?:[.,]\d+)?[eE][-+]\d+)$`)
)

func idCell(name, cell string) (string, *fault.Error) {
	switch {
	case !strings.ContainsAny(cell, ".,+"):
	case rounded.MatchString(cell):
		return "", lostDigits(name, cell)
	case formatted.MatchString(cell):
		return "", invalid("%s %.32s looks like an id that was formatted as a number; "+
			"format the column as text and export it again", name, cell)
	}
	return cell, nil
}

func lostDigits(name, cell string) *fault.Error {
	return invalid("%.64s %.32s was rounded by a spreadsheet and has lost digits; "+
		"format the column as text and export it again", name, cell)
}

func ambiguousNumber(name, cell string) *fault.Error {
	return invalid("%.64s %s is ambiguous: the mark may be decimal or for thousands; "+
		"write the number without a thousands mark", name, cell)
}

func numberCell(name, cell string) (n int64, given bool, err *fault.Error) {
	digits := strings.Replace(cell, "−", "-", 1)
	switch {
	case cell == "":
		return 0, false, nil
	case isDigits(strings.TrimPrefix(digits, "-")):
	case rounded.MatchString(digits):
		return 0, true, lostDigits(name, cell)
	case twoFaced.MatchString(digits):
		return 0, true, ambiguousNumber(name, cell)
	case grouped.MatchString(digits):
		digits = strings.Map(func(r rune) rune {
			if r == '-' || '0' <= r && r <= '9' {
				return r
			}
			return -1
		}, digits)
	default:
		digits = zeroFraction.ReplaceAllString(digits, "$1")
	}
	n, err = parseInt(name, digits, cell)
	return n, true, err
}

// tagCell types a cell. Digits that a number would not keep, such as 007, stay text.
func tagCell(name, cell string, decimalComma bool) (event.Scalar, *fault.Error) {
	if yes := strings.EqualFold(cell, "true"); yes || strings.EqualFold(cell, "false") {
		return event.BoolOf(yes), nil
	}
	digits := width.Fold.String(cell)
	if digits[0] != '-' && !isDigits(digits[:1]) {
		return event.TextOf(cell), nil
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && strconv.FormatInt(n, 10) == digits {
		return event.IntOf(n), nil
	}
	comma := strings.Contains(digits, ",")
	number, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	switch {
	case (comma || decimalComma) && twoFaced.MatchString(digits):
		return event.Scalar{}, ambiguousNumber(name, cell)
	case err != nil || !decimal.MatchString(digits):
		return event.TextOf(cell), nil
	case rounded.MatchString(digits) && math.Abs(number) >= roundedFrom:
		return event.Scalar{}, lostDigits(name, cell)
	case comma && !decimalComma:
		return event.Scalar{}, invalid("%.64s %.32s may be a number or a list; write a number with a point, "+
			"and such text in the tags column", name, cell)
	}
	return event.FloatOf(number), nil
}
