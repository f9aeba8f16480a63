package catalog

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonReader makes a tree of valid JSON.
type jsonReader struct {
	data           []byte
	decoder        *jsontext.Decoder
	offset         int
	line, column   int32 // of offset
	values         int
	texts, numbers words
}

func parseJSON(data []byte) ([]member, error) {
	// The parser reports a repeated key, with both lines. Half of a surrogate pair reads as U+FFFD.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	r := jsonReader{data: data, decoder: decoder, line: 1, column: 1}
	r.texts, r.numbers = newWords(), newWords()
	root, err := r.member(false, 0)
	if err != nil {
		return nil, &syntaxError{line: int(r.line), column: int(r.column), cause: err}
	}
	if root.kind == nullNode {
		return nil, nil
	}
	return []member{root}, nil
}

// advance moves line and column to the start of the next token. jsontext reports only byte offsets.
func (r *jsonReader) advance() {
	read := int(r.decoder.InputOffset())
	for ; r.offset < len(r.data); r.offset++ {
		c := r.data[r.offset]
		switch {
		case r.offset >= read && strings.IndexByte(" \t\r\n,:", c) < 0:
			return
		case c == '\n':
			r.line, r.column = r.line+1, 1
		case c&0xC0 != 0x80: // not the tail of a character
			r.column++
		}
	}
}

func (r *jsonReader) member(keyed bool, depth int) (m member, err error) {
	r.advance()
	m.line, m.column = r.line, r.column
	if keyed {
		key, err := r.decoder.ReadToken()
		if err != nil {
			return m, err
		}
		m.key = r.texts.key(key.String())
	}
	m.node, err = r.node(depth)
	return m, err
}

func (r *jsonReader) node(depth int) (*node, error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	r.values++
	if r.values > maxValues+1 {
		return nil, errExpanded
	}
	token, err := r.decoder.ReadToken()
	switch token.Kind() {
	case '"':
		return r.texts.scalar(token.String(), func(text string) *node { return scalarNode(textNode, text) }), nil
	case '0':
		return r.numbers.scalar(token.String(), func(text string) *node { return scalarNode(numberNode, text) }), nil
	case 't', 'f':
		return scalarNode(boolNode, token.String()), nil
	case '{', '[':
		return r.container(token.Kind() == '{', depth)
	default:
		return scalarNode(nullNode, "null"), err
	}
}

func (r *jsonReader) container(keyed bool, depth int) (*node, error) {
	n := &node{kind: listNode}
	if keyed {
		n.kind = mapNode
	}
	for r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		m, err := r.member(keyed, depth+1)
		if err != nil {
			return nil, err
		}
		if err := n.add(m); err != nil {
			return nil, err
		}
	}
	_, err := r.decoder.ReadToken()
	return n, err
}

// jsonWriter writes a tree as compact JSON, with its keys in order and its numbers as they were typed.
// Its output is stored, and jsontext would escape some text differently.
type jsonWriter struct {
	text      []byte
	keepLines bool // put each member on its own line of the source, unless that line has passed
	line      int32
}

func (n *node) appendJSON(dst []byte) []byte {
	w := jsonWriter{text: dst}
	w.write(n)
	return w.text
}

func (w *jsonWriter) moveTo(line int32) {
	for ; w.keepLines && w.line < line; w.line++ {
		w.text = append(w.text, '\n')
	}
}

func (w *jsonWriter) write(n *node) {
	switch n.kind {
	case textNode:
		w.quote(n.text)
	case listNode:
		w.members(n, '[', ']')
	case mapNode:
		w.members(n, '{', '}')
	default:
		w.text = append(w.text, n.text...)
	}
}

func (w *jsonWriter) members(n *node, opening, closing byte) {
	w.text = append(w.text, opening)
	for i, m := range n.members {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		w.moveTo(m.line)
		if n.kind == mapNode {
			w.quote(m.key)
			w.text = append(w.text, ':')
		}
		w.write(m.node)
	}
	w.text = append(w.text, closing)
}

func (w *jsonWriter) quote(text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		w.text = append(append(append(w.text, '"'), text...), '"')
		return
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	w.text = append(w.text, quoted...)
}
