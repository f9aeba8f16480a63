package event

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// Kind is the type of a Scalar.
type Kind uint8

// The kinds. Null stands only in a profile patch, where it removes a field.
const (
	Null Kind = iota
	Text
	Int
	Float
	Bool
)

// Scalar is text, a number or a boolean. A whole number is always an Int, so == compares values.
type Scalar struct {
	Kind  Kind
	Int   int64 // also a Bool, as 0 or 1
	Float float64
	Text  string
}

// TextOf makes a text scalar.
func TextOf(s string) Scalar { return Scalar{Kind: Text, Text: s} }

// IntOf makes a whole number.
func IntOf(n int64) Scalar { return Scalar{Kind: Int, Int: n} }

// FloatOf makes a number; a whole one becomes an Int.
func FloatOf(f float64) Scalar {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return IntOf(int64(f))
	}
	return Scalar{Kind: Float, Float: f}
}

// BoolOf makes a boolean.
func BoolOf(b bool) Scalar {
	if b {
		return Scalar{Kind: Bool, Int: 1}
	}
	return Scalar{Kind: Bool}
}

// IsNumber reports whether s can be compared with a range.
func (s Scalar) IsNumber() bool { return s.Kind == Int || s.Kind == Float }

// Compare orders two numbers, exactly when both are whole.
func (s Scalar) Compare(o Scalar) int {
	if s.Kind == Int && o.Kind == Int {
		return cmp.Compare(s.Int, o.Int)
	}
	return cmp.Compare(s.Float+float64(s.Int), o.Float+float64(o.Int))
}

// String is the value as a person would type it.
func (s Scalar) String() string {
	switch s.Kind {
	case Text:
		return s.Text
	case Int:
		return strconv.FormatInt(s.Int, 10)
	case Float:
		return strconv.FormatFloat(s.Float, 'g', -1, 64)
	case Bool:
		return strconv.FormatBool(s.Int != 0)
	default:
		return "null"
	}
}

// MarshalJSON writes the bare value.
func (s Scalar) MarshalJSON() ([]byte, error) {
	if s.Kind == Text {
		return json.Marshal(s.Text)
	}
	return []byte(s.String()), nil
}

// UnmarshalJSON reads a bare value, keeping whole numbers exact.
func (s *Scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		*s = Scalar{Kind: Text}
		return json.Unmarshal(data, &s.Text)
	case 't', 'f':
		*s = BoolOf(data[0] == 't')
	case 'n':
		*s = Scalar{}
	case '{', '[':
		return errors.New("must be text, a number or a boolean")
	default:
		if n, err := strconv.ParseInt(string(data), 10, 64); err == nil {
			*s = IntOf(n)
			return nil
		}
		f, err := strconv.ParseFloat(string(data), 64)
		if err != nil {
			return fmt.Errorf("the number %.32s is out of range", data)
		}
		*s = FloatOf(f)
	}
	return nil
}
