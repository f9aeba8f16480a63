package intake

import (
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/questd/questd/internal/model/event"
)

func readFile(text string, opts Options) func(func(Item) bool) {
	return File(strings.NewReader(text), opts)
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	const clean = "player,attr,id,delta,game_mode,ratio\n007,pay,,5,solo,1.5\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{
		clean, utf16, clean + "player,attr,id,delta,game_mode,ratio",
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, ",", "\t"),
		strings.ReplaceAll(clean, ",", " | "),
		"sep=~\n" + strings.ReplaceAll(clean, ",", "~"),
		"March \"events\", by player\n,,\n\n" + clean + ",,,\n",
		"Delta; Player ID ;ATTR;Game Mode;TAGS.RATIO;\n5,0;007;pay;solo;1,5;\n",
		",player,attr,delta,tags,tag.ratio\n0,007,pay,+5,\"{\"\"game_mode\"\":\"\"solo\"\"}\",1.5E+00\n",
	} {
		expect(t, readFile(file, Options{}), `{"player":"007","attr":"pay","delta":5,"tags":{"game_mode":"solo","ratio":1.5}}`)
	}
}

func TestCSVCells(t *testing.T) {
	for _, c := range [][3]string{
		{"delta", `"1,234,567"`, `"delta":1234567`},
		{"delta", "-12 500", `"delta":-12500`},
		{"delta", "1.000", "!ambiguous"},
		{"delta", "1.5", "!whole number"},
		{"id", "1.23E+17", "!lost digits"},
		{"id", "42.0", "!formatted as a number"},
		{"n", "007", `"tags":{"n":"007"}`},
		{"n", "1e5", `"tags":{"n":"1e5"}`},
		{"n", "TRUE", `"tags":{"n":true}`},
		{"n", "-7", `"tags":{"n":-7}`},
		{"n", "1.23E+17", "!lost digits"},
		{"n", "Jos\xe9", "!not UTF-8"},
		{"n", "1,2", "!4 cells"},
		{"mapId", "1", `"tags":{"mapId":1}`},
		{"tags.VIP", "1", `"tags":{"VIP":1}`},
		{"layer", "1", `"tags":{"layer":1}`},
		{"detla", "1", `!did you mean "delta"`},
		{"Values", "1", `!did you mean "value"`},
		{"Player", "b", "!comes twice"},
		{"at", "1", "!go together"},
		{"time", "01/02/2027", "!ambiguous"},
		{"time", "46082.5", "!not a date"},
		{"time", "2027-02-30", "!not a date"},
		{"time", "2027-03-01 10:00 CST", "!not a date"},
	} {
		want := c[2]
		if want[0] != '!' {
			want = `{"player":"a","attr":"x",` + want + "}"
		}
		expect(t, readFile("player,attr,"+c[0]+"\na,x,"+c[1], Options{}), want)
	}
}

func TestCSVKeys(t *testing.T) {
	const want = `{"player":"a","key":[1,0,2]}`
	expect(t, readFile("player,key\na,\"[1, 0, 2]\"\na,1:0:2\na,1 0", Options{}), want, want, "!key must be three")
	expect(t, readFile("player,DtID,AtID,OriID\na,1,0,2\na,1,,2", Options{}), want, "!key must be three")
}

func TestCSVTimes(t *testing.T) {
	opts := Options{Zone: time.FixedZone("", 8*3600)}
	check := func(cell string) {
		t.Helper()
		expect(t, readFile("player;attr;time\na;x;"+cell, opts), `{"player":"a","attr":"x","time":"2027-03-21T07:04:00Z"}`)
	}
	for _, cell := range []string{
		"2027-03-21T07:04:00Z", "2027-03-21 15:04", "2027/3/21 15:04:00.000", "21.03.2027 15:04", "3/21/2027 3:04 PM",
		"21-Mar-2027 07:04 UTC", "March 21st, 2027 at 3:04pm", "Sun, 21 Mar 2027 07:04:00 GMT", "2027-03-21 09:04:00+02",
		"2027-03-21T02:04:00-0500", "2027年3月21日 15:04", "1805612640", "1805612640000",
	} {
		check(cell)
	}
	opts.DateOrder = "dmy"
	check("21/03/27 15:04")
	expect(t, readFile("player,attr,time\na,x,01/02/2027", opts), `{"player":"a","attr":"x","time":"2027-01-31T16:00:00Z"}`)
	opts.DateOrder = "mdy"
	expect(t, readFile("player,attr,time\na,x,01/02/2027", opts), `{"player":"a","attr":"x","time":"2027-01-01T16:00:00Z"}`)
}

func TestBrokenCSV(t *testing.T) {
	expect(t, readFile("Title\n\nplayer,attr\n,x\na\"b,x\na,x\n\"c,x\nd,x\n", Options{}),
		"!line 4: invalid_request: player is missing", "!line 5: invalid_request: a quote", good, "!lines 7 to 8")
	expect(t, readFile("who,what\na,x\n", Options{}), "!no header row")
	expect(t, readFile("player,attr\na,x\n\""+strings.Repeat("row\n", MaxEventBytes), Options{}), good, "!fatal at 3: limit_exceeded")
}

func TestPlayers(t *testing.T) {
	for file, want := range map[string][]string{
		"":                                    nil,
		"\uFEFF007\r\n\r\n 7 \r\n\"a,b\"\r\n": {"007", "7", "a,b"},
		"VIPs of March\nPlayer\n007\n":        {"007"},
		"VIPs\nid;User ID;name\n1;007;Ann\n":  {"007"},
		"7\n1.23E+17\n8":                      {"7", "!line 2: player 1.23E+17", "8"},
		"7,Ann\n":                             {"!several columns"},
		"alice\nid\nbob\n":                    {"!looks like an id"},
		strings.Repeat("7\n", 5000):           slices.Repeat([]string{"7"}, 5000),
	} {
		var got []string
		for player, err := range Players(strings.NewReader(file)) {
			if err != nil {
				player = "!" + err.Error()
			}
			got = append(got, player)
		}
		if !slices.EqualFunc(got, want, func(g, w string) bool { return g == w || w[0] == '!' && strings.Contains(g, w[1:]) }) {
			t.Errorf("%.40q gave %.80q, want %.80q", file, got, want)
		}
	}
}

func FuzzPlayers(f *testing.F) {
	f.Add("sep=;\nA title\nid;uid\n1;\"a\"\n")
	f.Add("007\n7\n")
	f.Fuzz(func(t *testing.T, file string) {
		for player, err := range Players(strings.NewReader(file)) {
			if err == nil && event.CheckPlayer(player) != nil {
				t.Fatalf("let %q through", player)
			}
		}
	})
}
