package catalog

import (
	"bytes"
	"os"
	"regexp"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func validator(t *testing.T) func(text []byte) error {
	t.Helper()
	decode := func(text []byte) any {
		v, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("catalog.json", decode(Schema())); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("catalog.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text []byte) error {
		file, err := Inline(File{Data: text})
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(decode(file.Data))
	}
}

func TestSchemaAcceptsWhatTheParserDoes(t *testing.T) {
	validate := validator(t)
	texts := []string{everything(t), "quests: []"}
	for _, c := range loopCases {
		texts = append(texts, c.catalog)
	}
	for _, text := range texts {
		if err := validate([]byte(text)); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

// Each mapping of a full catalog gets a stray field in turn. Only the free-form ones may take it.
func TestSchemaAndParserAgreeOnUnknownFields(t *testing.T) {
	validate := validator(t)
	whole := mustParse(t, everything(t)).JSON
	for i, c := range whole {
		if c != '{' {
			continue
		}
		stray := `"stray":[[]],`
		if whole[i+1] == '}' {
			stray = `"stray":[[]]`
		}
		text := string(whole[:i+1]) + stray + string(whole[i+1:])
		free := bytes.HasSuffix(whole[:i], []byte(`"meta":`))
		_, err := Parse(files(text))
		if invalid := validate([]byte(text)); (err == nil) != free || (invalid == nil) != free {
			t.Errorf("after %s:\nparser: %v\nschema: %v", whole[max(i-40, 0):i], err, invalid)
		}
	}
}

func TestTheReferenceIsCompleteAndItsExamplesParse(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/catalog.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, field := range regexp.MustCompile(`"(\w+)": \{\s*"description"`).FindAllSubmatch(Schema(), -1) {
		documented := regexp.MustCompile("[`{]" + string(field[1]) + "[`:]")
		if !documented.Match(page) && !documented.MatchString(tablesPage(t)) {
			t.Errorf("%s is not documented", field[1])
		}
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Error("there are no examples")
	}
	for _, example := range examples {
		if warnings := mustParse(t, string(example[1])).Warnings; len(warnings) > 0 {
			t.Error(Errors(warnings))
		}
	}
}
