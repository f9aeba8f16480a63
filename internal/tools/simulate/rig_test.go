package simulate

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/internal/catalog"
	"github.com/questd/questd/internal/codec/intake"
)

const sampleCatalog = "../../../configs/catalog"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, files ...catalog.File) Catalog {
	t.Helper()
	parsed, err := catalog.Parse(files)
	must(t, err)
	return Catalog{Name: files[0].Name, Catalog: parsed.Catalog}
}

func catalogsOf(t *testing.T, texts ...string) (catalogs []Catalog) {
	t.Helper()
	for i, text := range texts {
		catalogs = append(catalogs, parse(t, catalog.File{Name: string(rune('a'+i)) + ".yaml", Data: []byte(text)}))
	}
	return catalogs
}

func readBehaviour(text string, catalogs []Catalog) (*Behaviour, error) {
	b := NewBehaviour()
	if err := b.Read(catalog.File{Name: "b.yaml", Data: []byte(text)}); err != nil {
		return nil, err
	}
	return b, b.Check(catalogs)
}

func readEvents(t *testing.T, name, events string, b *Behaviour, catalogs []Catalog) (*Inputs, error) {
	t.Helper()
	tape := NewTape(catalogs)
	if err := tape.Add(t.Context(), name, intake.File(strings.NewReader(events), intake.Options{Name: name})); err != nil {
		return nil, err
	}
	if err := tape.Problems(); err != nil {
		return nil, err
	}
	return tape.Inputs(b, time.Now())
}

// replay runs catalogs over CSV or JSON Lines.
func replay(t *testing.T, events, behaviour string, catalogs []Catalog) *Report {
	t.Helper()
	b, err := readBehaviour(behaviour, catalogs)
	must(t, err)
	name := "events.csv"
	if events[0] == '{' {
		name = "events.jsonl"
	}
	in, err := readEvents(t, name, events, b, catalogs)
	must(t, err)
	report, err := Run(t.Context(), Options{Catalogs: catalogs, Inputs: in, Behaviour: b})
	must(t, err)
	return report
}

func madeUp(t *testing.T, behaviour string, catalogs []Catalog) Options {
	t.Helper()
	b, err := readBehaviour(behaviour, catalogs)
	must(t, err)
	b.Derive(catalogs, time.Date(2027, 2, 26, 12, 0, 0, 0, time.UTC))
	in, err := MakeUp(b)
	must(t, err)
	return Options{Catalogs: catalogs, Inputs: in, Behaviour: b}
}

func run(t *testing.T, opts Options) *Report {
	t.Helper()
	report, err := Run(t.Context(), opts)
	must(t, err)
	return report
}

func asJSON[T any](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if got, want := asJSON(t, got), asJSON(t, want); got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func totals(r Result) map[string]int64 {
	paid := map[string]int64{}
	for _, item := range r.Items {
		paid[item.Item] = item.Total
	}
	return paid
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
