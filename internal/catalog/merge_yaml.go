package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// documentFile is a YAML or JSON file as the library's nodes, which keep its comments and anchors.
type documentFile struct {
	*File
	documents []*yaml.Node
	isJSON    bool
	edited    bool
}

func openDocumentFile(file *File) (*documentFile, error) {
	text, err := decodeText(file.Data)
	if err != nil {
		return nil, err
	}
	f := &documentFile{File: file, isJSON: json.Valid(text)}
	if f.isJSON {
		roots, err := parseJSON(text)
		for _, root := range roots {
			f.documents = append(f.documents, &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{yamlOf(root)}})
		}
		return f, err
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text))
	for err == nil {
		document := new(yaml.Node)
		if err = loader.Load(document); err == nil {
			f.documents = append(f.documents, document)
		}
	}
	if errors.Is(err, io.EOF) {
		return f, nil
	}
	return nil, err
}

// sections finds the values of a top-level key in each document; for "", the top levels themselves.
func (f *documentFile) sections(key string) (found []*yaml.Node) {
	for _, document := range f.documents {
		for _, root := range document.Content {
			if key == "" && root.Kind == yaml.MappingNode {
				found = append(found, root)
			} else if at := valueIndex(root, key); at >= 0 {
				found = append(found, root.Content[at])
			}
		}
	}
	return found
}

// valueIndex is where a mapping holds the value of a key, or -1.
func valueIndex(mapping *yaml.Node, key string) int {
	for i := 1; i < len(mapping.Content) && mapping.Kind == yaml.MappingNode; i += 2 {
		if mapping.Content[i-1].Value == key {
			return i
		}
	}
	return -1
}

// save writes the nodes back into the file, if they were edited.
func (f *documentFile) save() error {
	if !f.edited {
		return nil
	}
	var out bytes.Buffer
	if f.isJSON {
		root, err := newYAMLReader().read(f.documents[0].Content[0])
		if err == nil {
			err = json.Indent(&out, root.appendJSON(nil), "", "  ")
		}
		f.Data = append(out.Bytes(), '\n')
		return err
	}
	dumper, err := yaml.NewDumper(&out, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
	if err != nil {
		return err
	}
	for _, document := range f.documents {
		if err := dumper.Dump(forWriting(document, map[string]*yaml.Node{})); err != nil {
			return err
		}
	}
	err = dumper.Close()
	f.Data = out.Bytes()
	return err
}

// forWriting copies a node. An alias whose anchor has gone, or is in another file, gives way to the anchor's value.
func forWriting(y *yaml.Node, anchors map[string]*yaml.Node) *yaml.Node {
	written := *y
	if y.Kind == yaml.AliasNode && anchors[y.Value] != y.Alias {
		written = *y.Alias
		written.Anchor = ""
	} else if y.Anchor != "" {
		anchors[y.Anchor] = y
	}
	// The library has given each scalar a type by its own rules, and would spell out those that it doubts.
	if written.Style&yaml.TaggedStyle == 0 {
		written.Tag = ""
	}
	if written.Kind == yaml.ScalarNode && written.Style == 0 && written.Value == "" {
		written.Value = "null"
	}
	children := written.Content
	written.Content = make([]*yaml.Node, len(children))
	for i, child := range children {
		written.Content[i] = forWriting(child, anchors)
	}
	return &written
}

// yamlOf writes a value as a designer would: in braces where it is short.
func yamlOf(m member) *yaml.Node {
	const shortBytes = 60
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: m.text}
	switch m.kind {
	case textNode:
		y = yamlText(m.text)
	case listNode:
		y.Kind = yaml.SequenceNode
	case mapNode:
		y.Kind = yaml.MappingNode
	default:
	}
	if y.Kind != yaml.ScalarNode && m.bytes <= shortBytes {
		y.Style = yaml.FlowStyle
	}
	for _, child := range m.members {
		if m.kind == mapNode {
			y.Content = append(y.Content, yamlText(child.key))
		}
		y.Content = append(y.Content, yamlOf(child))
	}
	y.Line, y.Column = int(m.line), int(m.column)
	return y
}

var needsNoQuotes = regexp.MustCompile(`^[\pL\pN][\pL\pN _-]*$`)

func yamlText(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	if !needsNoQuotes.MatchString(text) || plainScalar(text).kind != textNode {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}
