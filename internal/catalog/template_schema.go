package catalog

import (
	"maps"
	"strings"
)

// In the JSON Schema, a quest or task with `each` follows a second copy of the rules, in which any value may be a
// ${column}. All others are held to the plain rules.

const (
	holeDef        = "column"
	templatePrefix = "template-"
)

var sourceSchema = schema{AnyOf: []schema{
	{Type: types{"string"}, MinLength: 1},
	{Type: types{"array"}, Items: &schema{Type: types{"object"}}},
}}

func withTemplates(root schema) schema {
	definitions := maps.Clone(root.Definitions)
	for name, definition := range root.Definitions {
		definitions[templatePrefix+name] = withHoles(definition)
	}
	hole := schema{Type: types{"string"}, Pattern: `\$\{[^}]+\}`}
	holeInKey := schema{Type: types{"object"}, Not: &schema{PropertyNames: &schema{Not: &hole}}}
	definitions[holeDef] = schema{AnyOf: []schema{hole, holeInKey}}

	quests := root.Properties["quests"]
	quest := *quests.Items
	tasks := quest.Properties[tasksKey]
	definitions[templatePrefix+"task"] = templateOf(*tasks.Items)
	taskTemplate := refSchema(templatePrefix + "task")

	questTemplate := templateOf(quest)
	tasksInTemplate := tasks
	tasksInTemplate.Items = &taskTemplate
	questTemplate.Properties[tasksKey] = orHole(tasksInTemplate)

	tasks.Items = ifTemplate(taskTemplate, withEach(*tasks.Items))
	quest = withEach(quest)
	quest.Properties[tasksKey] = tasks
	quests.Items = ifTemplate(questTemplate, quest)
	root.Properties["quests"], root.Definitions = quests, definitions
	return root
}

func ifTemplate(template, plain schema) *schema {
	return &schema{If: &schema{Required: []string{eachKey}}, Then: &template, Else: &plain}
}

func templateOf(plain schema) schema { return withEach(withHoles(plain)) }

// withEach also serves a plain quest or task, so that an editor offers the field there.
func withEach(s schema) schema {
	s.Properties = maps.Clone(s.Properties)
	s.Properties[eachKey] = schema{
		Description: "Repeats this for each row of a table's file or of a list. ${column} stands for the row's cell.",
		AnyOf:       []schema{sourceSchema, withHoles(eachFields.schema())},
	}
	return s
}

// withHoles lets every value inside s be a hole.
func withHoles(s schema) schema {
	inner := func(s schema) schema { return orHole(withHoles(s)) }
	all := func(choices []schema) (out []schema) {
		for _, choice := range choices {
			out = append(out, withHoles(choice))
		}
		return out
	}
	if name, isRef := strings.CutPrefix(s.Ref, refPrefix); isRef {
		s.Ref = refPrefix + templatePrefix + name
	}
	s.AllOf, s.AnyOf = all(s.AllOf), all(s.AnyOf)
	if s.Items != nil {
		s.Items = new(inner(*s.Items))
	}
	s.Properties = maps.Clone(s.Properties)
	for name, field := range s.Properties {
		s.Properties[name] = inner(field)
	}
	if others, ok := s.AdditionalProperties.(schema); ok {
		s.AdditionalProperties = inner(others)
	}
	return s
}

func orHole(s schema) schema {
	description := s.Description
	s.Description = ""
	return schema{Description: description, AnyOf: []schema{s, {Ref: refPrefix + holeDef}}}
}
