package catalog

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/questd/questd/hfsm"
	"github.com/questd/questd/internal/model/def"
)

// schema is the part of JSON Schema, draft 7, that the catalog needs. Editors know that draft best.
type schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Ref         string `json:"$ref,omitempty"`

	Type      types    `json:"type,omitempty"`
	Enum      []string `json:"enum,omitempty"`
	Pattern   string   `json:"pattern,omitempty"`
	MinLength int      `json:"minLength,omitempty"`
	MaxLength int      `json:"maxLength,omitempty"`
	Minimum   *int64   `json:"minimum,omitempty"`
	Maximum   *int64   `json:"maximum,omitempty"`

	Items    *schema `json:"items,omitempty"`
	MinItems int     `json:"minItems,omitempty"`
	MaxItems int     `json:"maxItems,omitempty"`

	Properties           map[string]schema `json:"properties,omitempty"`
	Required             []string          `json:"required,omitempty"`
	AdditionalProperties any               `json:"additionalProperties,omitempty"` // false, or a schema
	PropertyNames        *schema           `json:"propertyNames,omitempty"`

	AllOf       []schema          `json:"allOf,omitempty"`
	AnyOf       []schema          `json:"anyOf,omitempty"`
	Not         *schema           `json:"not,omitempty"`
	If          *schema           `json:"if,omitempty"`
	Then        *schema           `json:"then,omitempty"`
	Else        *schema           `json:"else,omitempty"`
	Definitions map[string]schema `json:"definitions,omitempty"`

	cell cellKind // how a table's cell is read here, if Type does not say
}

type types []string

const (
	conditionDef = "condition"
	actionDef    = "action"
	refPrefix    = "#/definitions/"
)

// refSchema wraps the reference because draft 7 ignores a description that stands beside one.
func refSchema(name string) schema { return schema{AllOf: []schema{{Ref: refPrefix + name}}} }

func mapSchema(entry schema) schema {
	return schema{Type: types{"object"}, AdditionalProperties: entry}
}

func nullable(s schema) schema {
	s.Type = append(types{"null"}, s.Type...)
	return s
}

// wordSchema offers the words for completion, and accepts them in any letter case.
func wordSchema(words ...string) schema {
	var pattern strings.Builder
	for _, r := range strings.Join(words, "|") {
		if unicode.IsLetter(r) {
			pattern.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
		} else {
			pattern.WriteRune(r)
		}
	}
	return schema{Type: types{"string"}, AnyOf: []schema{{Enum: words}, {Pattern: "^(" + pattern.String() + ")$"}}}
}

// Schema is the JSON Schema of one catalog file, for editors.
func Schema() []byte {
	root := withTemplates(plainSchema())
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "questd catalog"
	text, _ := json.MarshalIndent(root, "", "  ") // it holds nothing that can fail to encode
	return append(text, '\n')
}

// plainSchema describes a file whose templates have been expanded.
func plainSchema() schema {
	var condition, action schema
	words := hfsm.Vocabulary()
	for _, kind := range words.Conds {
		s := wordSchema(kind.Name)
		if kind.Arg != def.NoArg {
			s = condTable(kind).schema()
		}
		s.Description = kind.Doc
		condition.AnyOf = append(condition.AnyOf, s)
	}
	for _, kind := range words.Actions {
		s := actionTable(kind).schema()
		s.Description = kind.Doc
		action.AnyOf = append(action.AnyOf, s)
	}
	root := topFields.schema()
	root.Definitions = map[string]schema{conditionDef: condition, actionDef: action}
	return root
}
