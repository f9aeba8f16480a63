package intake

import (
	"fmt"
	"io"
	"iter"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/questd/questd/internal/model/fault"
)

// Shorthand for what is expected of an item: its JSON, or "!" and part of its error.
func matches(item Item, want string) bool {
	if cause, refused := strings.CutPrefix(want, "!"); refused {
		return item.Err != nil && strings.Contains(describe(item), cause)
	}
	return item.Err == nil && describe(item) == want
}

func describe(item Item) string {
	switch {
	case item.Fatal:
		return fmt.Sprintf("fatal at %d: %v", item.Line, item.Err)
	case item.Err != nil:
		return fmt.Sprintf("line %d: %v", item.Line, item.Err)
	}
	return string(AppendJSON(nil, &item.Event))
}

func expect(t *testing.T, items iter.Seq[Item], want ...string) {
	t.Helper()
	got := slices.Collect(items)
	if !slices.EqualFunc(got, want, matches) {
		var lines []string
		for _, item := range got {
			lines = append(lines, describe(item))
		}
		t.Errorf("got\n  %s\nwant\n  %s", strings.Join(lines, "\n  "), strings.Join(want, "\n  "))
	}
}

const (
	good  = `{"player":"a","attr":"x"}`
	other = `{"player":"b","attr":"x","tags":{"t":"],}{\""}}`
)

var eventCases = [][2]string{
	{`{"id":18446744073709551617,"player":9007199254740993,"attr":"x"}`, `{"id":"18446744073709551617","player":"9007199254740993","attr":"x"}`},
	{`{"player":"007","key":[1, 0,4294967295],"delta":"-9223372036854775808","value":9223372036854775807}`, `{"player":"007","key":[1,0,4294967295],"delta":-9223372036854775808,"value":9223372036854775807}`},
	{`{"pl\u0061yer":"\u73a9\ud83d\ude00 ","attr":"x","delta":5.0}`, `{"player":"玩😀 ","attr":"x","delta":5}`},
	{`{"player":"a","attr":"x","id":null,"key":null,"delta":null,"value":null,"time":null,"tags":null}`, good},
	{`{"player":"a","attr":"x","time":"2027-03-01t18:00:00.25+08:00"}`, `{"player":"a","attr":"x","time":"2027-03-01T10:00:00.25Z"}`},
	{`{"player":"a","attr":"x","time":"1970-01-01T00:00:00Z"}`, "!time is before 2000"},
	{`{"player":"a","attr":"x","tags":{"n":2.0,"f":0.5,"b":true,"s":"1","z":null}}`, `{"player":"a","attr":"x","tags":{"n":2,"f":0.5,"b":true,"s":"1"}}`},
	{`{"player":"a","attr":"x","delta":9223372036854775808}`, "!out of the range"},
	{`{"player":"a","attr":"x","delta":1.5}`, "!delta must be a whole number"},
	{`{"player":"a","attr":"x","value":""}`, "!value must be a whole number"},
	{`{"player":1.23E+17,"attr":"x"}`, "!player must be text"},
	{`{"player":"a","key":[1,2]}`, "!key must be three"},
	{`{"player":"a","key":[1,2,3,4]}`, "!key must be three"},
	{`{"player":"a","key":[1,2,4294967296]}`, "!key must be three"},
	{`{"player":"a","key":[1,2,3],"attr":"x"}`, "!either attr or key"},
	{`{"player":"a","attr":"x","time":"2027-03-01T10:00:00"}`, "!RFC 3339"},
	{`{"player":"a","attr":"x","detla":1}`, `!unknown field "detla"`},
	{`{"player":"a","player":"b","attr":"x"}`, "!duplicate"},
	{"{\"player\":\"\xff\",\"attr\":\"x\"}", "!invalid UTF-8"},
	{`{"player":"\ud800","attr":"x"}`, "!surrogate"},
	{`{"player":"a","attr":"x","tags":{"t":[1]}}`, `!tag "t"`},
	{`{"attr":"x"}`, "!player is missing"},
	{`7`, "!must be a JSON object"},
}

func TestEventAloneAndAmongOthers(t *testing.T) {
	for _, c := range eventCases {
		expect(t, JSON(strings.NewReader(c[0])), c[1])
		expect(t, JSON(strings.NewReader("["+good+","+c[0]+","+other+"]")), good, c[1], other)
		expect(t, JSON(strings.NewReader("\uFEFF"+good+"\r\n\r\n"+c[0]+"\r\n"+other)), good, c[1], other)
	}
}

func TestFraming(t *testing.T) {
	pretty := "{\n \"player\": \"a\",\n\n \"tags\":\n{\n },\n \"attr\": \"x\"\n}\n"
	huge := `{"player":"` + strings.Repeat("x", 3*MaxEventBytes) + `"}`
	for input, want := range map[string][]string{
		" \n":                                    nil,
		"[ ]":                                    nil,
		pretty + pretty + good:                   {good, good, good},
		"[\n" + pretty + ",\n{},\n" + good + "]": {good, "!line 11:", good},
		`{"player":`:                             {"!fatal at 1"},
		"not json":                               {"!fatal at 1"},
		"not json\n" + good:                      {"!line 1:", good},
		good + "\n" + `{"player":`:               {good, "!line 2:"},
		good + "\n[1,\n" + good:                  {good, "!line 2:", good},
		good + " x\n" + good:                     {"!follows the closing brace", good},
		"[" + good + "," + good:                  {good, "!fatal at 1: invalid_request: the array never ends"},
		"[" + good + "]\n" + good:                {good, "!fatal at 2"},
		huge + "\n" + good:                       {"!limit_exceeded", good},
		"[" + huge + "," + good + "]":            {"!limit_exceeded", good},
	} {
		expect(t, JSON(strings.NewReader(input)), want...)
		if len(input) < 1000 {
			expect(t, JSON(iotest.OneByteReader(strings.NewReader(input))), want...)
		}
	}
}

func TestLineCutAnywhereHarmsNoOther(t *testing.T) {
	for cut := 1; cut < len(other); cut++ {
		expect(t, JSON(strings.NewReader(other[:cut]+"\n"+good+"\n"+other)), "!line 1:", good, other)
	}
}

func TestBodyPastItsLimit(t *testing.T) {
	body := io.NopCloser(strings.NewReader(good + "\n" + good))
	expect(t, JSON(http.MaxBytesReader(nil, body, 30)), good, "!fatal at 2: "+string(fault.LimitExceeded))
}

func FuzzEvents(f *testing.F) {
	for _, c := range eventCases {
		f.Add(c[0])
	}
	f.Add("[" + good + "," + other + "]\n")
	f.Add("sep=;\ntitle\nplayer;key;delta;time;tags;n\n7;1/0/1;1 000;1 Mar 2027 3:04 PM;\"{\"\"a\"\":1}\";1,5\n")
	f.Fuzz(func(t *testing.T, input string) {
		for _, items := range []iter.Seq[Item]{JSON(strings.NewReader(input)), File(strings.NewReader(input), Options{})} {
			ended := false
			for item := range items {
				if ended || item.Line < 1 || item.Fatal && item.Err == nil {
					t.Fatalf("out of place: %+v", item)
				}
				if ended = item.Fatal; item.Err != nil {
					continue
				}
				if again, err := ParseEvent(AppendJSON(nil, &item.Event)); err != nil || !reflect.DeepEqual(again, item.Event) {
					t.Fatalf("%+v came back as %+v, %v", item.Event, again, err)
				}
			}
		}
	})
}

func BenchmarkJSONLines(b *testing.B) {
	body := strings.Repeat(`{"id":"b-991","player":"42","attr":"battle","delta":1,"tags":{"result":"win"}}`+"\n", 1000)
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		for item := range JSON(strings.NewReader(body)) {
			if item.Err != nil {
				b.Fatal(item.Err)
			}
		}
	}
}
