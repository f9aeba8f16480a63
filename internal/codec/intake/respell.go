package intake

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// These functions rewrite a cell, from the way in which some locale shows it to the way in which a programmer would
// type it. What they do not recognise they return unchanged, for the caller to judge.

// formulaErrors are what a spreadsheet shows, and saves, in place of a value.
var formulaErrors = strings.Fields(`#N/A #REF! #VALUE! #NAME? #DIV/0! #NUM! #NULL! #ERROR! #SPILL! #CALC! Err:502
	#NV #BEZUG! #WERT! #ZAHL! #VALEUR! #NOM? #NOMBRE! #N/D #¡REF! #¡VALOR! #¿NOMBRE? #¡DIV/0! #¡NUM! #VALOR! #NOME?
	#RIF! #VALORE! #N/B #VERW! #WAARDE! #NAAM? #DEEL/0! #Н/Д #ССЫЛКА! #ЗНАЧ! #ИМЯ? #ДЕЛ/0! #ЧИСЛО!`)

// CheckCell refuses a cell whose formula failed.
func CheckCell(cell string) error {
	if (strings.HasPrefix(cell, "#") || strings.HasPrefix(cell, "Err:")) && slices.Contains(formulaErrors, cell) {
		return fmt.Errorf("%s is a spreadsheet's error, not a value; mend the formula and export it again", cell)
	}
	return nil
}

// CheckID refuses an identifier that a spreadsheet has taken for a quantity.
func CheckID(cell string) error {
	if _, refusal := idCell("the value", cell); refusal != nil {
		return errors.New(refusal.Detail)
	}
	return nil
}

var (
	// The whole part, its thousands mark if it has one, the decimal mark and the fraction.
	withFraction = regexp.MustCompile(
		`^([-+]?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:([,. '’\x{A0}\x{202F}])\d{3})+))([.,])(\d+)$`)
	thousandsMarks = strings.NewReplacer(",", "", ".", "", " ", "", "'", "", "’", "", "\u00A0", "", "\u202F", "")
)

// Number respells a cell that must be a number: 1 000, 1,234,567, 1.000,50.
func Number(cell string) (string, error) {
	if isDigits(cell) {
		return cell, nil
	}
	number := strings.Replace(width.Fold.String(cell), "−", "-", 1)
	switch {
	case isDigits(strings.TrimPrefix(number, "-")):
		return number, nil
	case rounded.MatchString(number):
		return exponent(strings.Replace(number, ",", ".", 1), cell)
	case twoFaced.MatchString(number):
		return "", errors.New(ambiguousNumber("the number", cell).Detail)
	case grouped.MatchString(number):
		return thousandsMarks.Replace(number), nil
	}
	if parts := withFraction.FindStringSubmatch(number); parts != nil && parts[2] != parts[3] {
		return thousandsMarks.Replace(parts[1]) + "." + parts[4], nil
	}
	return cell, nil
}

// scientific is a spreadsheet's format for exponents, with each of its digits in use, so that more may have been cut.
var scientific = regexp.MustCompile(`\.\d[1-9]E\+`)

// exponent takes the 1.00E+06 that a spreadsheet makes of a typed 1e6.
func exponent(number, cell string) (string, error) {
	size, err := strconv.ParseFloat(number, 64)
	if err != nil || math.Abs(size) >= roundedFrom || scientific.MatchString(number) {
		return "", errors.New(lostDigits("the number", cell).Detail)
	}
	return number, nil
}

// truthWords are TRUE and FALSE as Excel saves them in each language.
var truthWords = [][2]string{
	{"TRUE", "FALSE"}, {"WAHR", "FALSCH"}, {"VRAI", "FAUX"}, {"VERDADERO", "FALSO"}, {"VERDADEIRO", "FALSO"},
	{"VERO", "FALSO"}, {"WAAR", "ONWAAR"}, {"SANT", "FALSKT"}, {"SAND", "FALSK"}, {"SANN", "USANN"},
	{"TOSI", "EPÄTOSI"}, {"PRAWDA", "FAŁSZ"}, {"PRAVDA", "NEPRAVDA"}, {"IGAZ", "HAMIS"}, {"DOĞRU", "YANLIŞ"},
	{"ИСТИНА", "ЛОЖЬ"},
}

// Truth respells a cell that must be a boolean.
func Truth(cell string) string {
	word := strings.ToUpper(cell)
	for _, pair := range truthWords {
		switch word {
		case pair[0]:
			return "true"
		case pair[1]:
			return "false"
		}
	}
	return cell
}

// truthColumn says whether a column holds nothing but one language's TRUE and FALSE.
type truthColumn struct{ only, both bool }

func (s *Sheet) truthColumn(column int) truthColumn {
	found, known := s.truths[column]
	if known {
		return found
	}
	words := map[string]bool{}
	for _, row := range s.Rows {
		if cell := cellAt(row.Cells, column); cell != "" && len(words) <= 2 {
			words[cell] = true
		}
	}
	for _, pair := range truthWords {
		both := words[pair[0]] && words[pair[1]]
		if both && len(words) == 2 || (words[pair[0]] || words[pair[1]]) && len(words) == 1 {
			found = truthColumn{only: true, both: both}
		}
	}
	s.truths[column] = found
	return found
}

// Value respells a cell of a column that may hold text, numbers or booleans.
func (s *Sheet) Value(cell string, column int) (string, error) {
	if truths := s.truthColumn(column); truths.only {
		if cell == "SAND" && !truths.both {
			return "", errors.New(`SAND may be a word, or Danish for true; write "SAND" with its quotes, or true`)
		}
		return Truth(cell), nil
	}
	if !strings.ContainsAny(cell, "0123456789０１２３４５６７８９") {
		return cell, nil
	}
	number, err := Number(cell)
	if err != nil {
		return "", fmt.Errorf("%w. If it is text, put it in quotes", err)
	}
	marks := strings.Count(cell, ",") + strings.Count(cell, ".")
	if number != cell && (marks > 1 || strings.Contains(cell, ",") && !s.decimalComma) {
		return "", fmt.Errorf("%.32s may be a number, a list or text; write it as %.32s, in brackets or in quotes",
			cell, number)
	}
	return number, nil
}

// Date respells a date with its year first, if day and month can be told apart. It keeps an offset, and adds none.
func Date(cell string) string {
	inUTC, refusal := dates{zone: time.UTC}.read(cell)
	if refusal != nil {
		return cell
	}
	at := time.UnixMilli(inUTC).UTC()
	// Only a time that names its own offset is the same in every zone.
	if elsewhere, _ := (dates{zone: time.FixedZone("", 3600)}).read(cell); elsewhere == inUTC {
		return at.Format(time.RFC3339Nano)
	}
	return at.Format("2006-01-02 15:04:05.999")
}
