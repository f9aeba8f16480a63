package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"

	"github.com/questd/questd/internal/facts/sources"
	"github.com/questd/questd/internal/model/event"
)

// configFile is the --config flag. Messages about the file name keys and lines, as its values may be secret.
type configFile string

// settings is a parsed config file.
type settings struct {
	flags   map[string]any // by flag name: text, as on the command line, or a map or list of texts
	sources map[string]sources.Config
}

// BeforeResolve reads the file once the flag, or its variable, is known.
func (*cli) BeforeResolve(ctx *kong.Context) error {
	file := new(settings)
	ctx.Bind(file)
	for _, flag := range ctx.Flags() {
		if path, ok := ctx.FlagValue(flag).(configFile); ok && path != "" {
			if err := file.read(string(path), allFlags(ctx.Model.Node)); err != nil {
				return fmt.Errorf("--config %s: %w", path, err)
			}
			ctx.AddResolver(kong.ResolverFunc(file.resolve))
		}
	}
	return nil
}

// allFlags covers every command, so that they can all share one file.
func allFlags(command *kong.Node) map[string]*kong.Flag {
	flags := make(map[string]*kong.Flag)
	for _, flag := range command.Flags {
		if command.Parent != nil { // not --help, --version or --config
			flags[flag.Name] = flag
		}
	}
	for _, child := range command.Children {
		maps.Copy(flags, allFlags(child))
	}
	return flags
}

// resolve stands back for a variable, which kong would rank below the file.
func (s *settings) resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	for _, variable := range flag.Envs {
		if _, set := os.LookupEnv(variable); set {
			return nil, nil
		}
	}
	return s.flags[flag.Name], nil
}

func (s *settings) read(path string, known map[string]*kong.Flag) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	keys, err := parseConfig(text)
	if err != nil {
		return err
	}
	s.flags = make(map[string]any)
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		value := keys[key]
		if err := s.set(strings.ReplaceAll(key, "_", "-"), &value, known); err != nil {
			errs = append(errs, fmt.Errorf("line %d: %s: %w", value.Line, plainKey(key), err))
		}
	}
	return errors.Join(errs...)
}

// parseConfig refuses what YAML would silently drop or keep: a second document, and a space that cannot be seen.
func parseConfig(text []byte) (keys map[string]yaml.Node, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document map[string]yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, yamlError(err)
		}
		for _, key := range slices.Sorted(maps.Keys(document)) {
			value := document[key]
			if keys != nil {
				return nil, fmt.Errorf("line %d: this is in a second YAML document; remove the --- above it", value.Line)
			}
			if line := unseenAt(&value); line > 0 {
				return nil, fmt.Errorf("line %d: %s: the value begins or ends with an invisible character", line, plainKey(key))
			}
		}
		if len(document) > 0 {
			keys = document
		}
	}
}

// unseenAt is the line of the first value that has, say, a no-break space at an end, or 0.
func unseenAt(value *yaml.Node) (line int) {
	if event.TrimUnseen(value.Value) != strings.Trim(value.Value, " \t\n") {
		return value.Line
	}
	for _, part := range value.Content {
		line = cmp.Or(line, unseenAt(part))
	}
	return line
}

var (
	yamlLine   = regexp.MustCompile(`line \d+`)
	yamlRepeat = regexp.MustCompile(`mapping key "[\w-]+" already defined`)
	afterKey   = regexp.MustCompile(`(?s)[^\w-].*`)
)

// yamlError keeps the line of a parser's error, and none of the text that it may quote.
func yamlError(err error) error {
	const usual = "not YAML of the form `key: value`; use plain spaces, not tabs or no-break ones, " +
		"and quote a value that has signs such as * & : #"
	cause := cmp.Or(yamlRepeat.FindString(err.Error()), usual)
	return fmt.Errorf("%s: %s", cmp.Or(yamlLine.FindString(err.Error()), "line 1"), cause)
}

// plainKey cuts a key short where a value may have run into it.
func plainKey(key string) string { return afterKey.ReplaceAllString(key, "…") }

func (s *settings) set(name string, value *yaml.Node, known map[string]*kong.Flag) error {
	var text *string
	var texts map[string]string
	var list []string
	switch {
	case name == "sources":
		return s.setSources(value)
	case known[name] == nil:
		return errors.New("unknown key; the keys are the flags' names, and sources")
	case s.flags[name] != nil:
		return errors.New("given twice")
	case known[name].IsMap() && value.Decode(&texts) == nil:
		pairs := make(map[string]any, len(texts)) // the only map that kong takes
		for key, text := range texts {
			pairs[key] = text
		}
		s.flags[name] = pairs
	case known[name].IsSlice() && value.Kind == yaml.SequenceNode && value.Decode(&list) == nil:
		items := make([]any, len(list)) // the only list that kong takes
		for i, item := range list {
			items[i] = item
		}
		s.flags[name] = items
	case value.Decode(&text) != nil:
		return errors.New("must be a single value")
	case text != nil:
		s.flags[name] = *text
	}
	return nil
}

func (s *settings) setSources(value *yaml.Node) error {
	var services map[string]struct {
		URL, Token string
		Timeout    time.Duration
		Pool       int
		Unknown    map[string]yaml.Node `yaml:",inline"`
	}
	if value.Decode(&services) != nil {
		return errors.New("must be like {name: {url: URL, timeout: 500ms, pool: 16, token: TEXT}}")
	}
	s.sources = make(map[string]sources.Config, len(services))
	for name, service := range services {
		if unknown := slices.Sorted(maps.Keys(service.Unknown)); len(unknown) > 0 {
			return fmt.Errorf("%s: unknown key %s; the keys are url, timeout, pool and token", name, plainKey(unknown[0]))
		}
		s.sources[name] = sources.Config{URL: service.URL, Token: service.Token, Timeout: service.Timeout, Pool: service.Pool}
	}
	return nil
}
