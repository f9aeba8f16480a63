package registry

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffBytes is where a diff is cut short, after the section that passes it.
const maxDiffBytes = 1 << 20

// sections is a catalog's merged JSON, cut into its quests and all the rest.
type sections struct {
	names []string
	text  map[string][]byte
}

func split(merged []byte) (sections, error) {
	const settings = "settings"
	var top map[string]json.RawMessage
	if err := json.Unmarshal(merged, &top); err != nil {
		return sections{}, err
	}
	var quests []json.RawMessage
	if raw := top["quests"]; raw != nil {
		if err := json.Unmarshal(raw, &quests); err != nil {
			return sections{}, err
		}
	}
	delete(top, "quests")
	rest, err := json.Marshal(top)
	if err != nil {
		return sections{}, err
	}
	s := sections{names: []string{settings}, text: map[string][]byte{settings: rest}}
	for _, raw := range quests {
		var quest struct{ ID json.Number }
		if err := json.Unmarshal(raw, &quest); err != nil {
			return sections{}, err
		}
		name := "quest-" + quest.ID.String()
		s.names, s.text[name] = append(s.names, name), raw
	}
	return s, nil
}

// diff compares each changed quest by itself, so its cost follows the change and not the catalog.
func diff(from, to Source) (string, error) {
	before, err := split(from.JSON)
	if err != nil {
		return "", fmt.Errorf("compare catalogs: %w", err)
	}
	after, err := split(to.JSON)
	if err != nil {
		return "", fmt.Errorf("compare catalogs: %w", err)
	}
	names := after.names
	for _, name := range before.names {
		if after.text[name] == nil {
			names = append(names, name)
		}
	}
	var out strings.Builder
	diffTables(&out, from, to)
	omitted := 0
	for _, name := range names {
		switch a, b := before.text[name], after.text[name]; {
		case bytes.Equal(a, b):
		case out.Len() >= maxDiffBytes:
			omitted++
		default:
			fromLabel, toLabel := fmt.Sprintf("v%d/%s", from.Version, name), fmt.Sprintf("v%d/%s", to.Version, name)
			out.WriteString(udiff.Unified(fromLabel, toLabel, indent(a), indent(b)))
		}
	}
	if omitted > 0 {
		fmt.Fprintf(&out, "and %d more quests differ\n", omitted)
	}
	return out.String(), nil
}

// indent gives no lines for a section that is absent.
func indent(section []byte) string {
	var out bytes.Buffer
	if json.Indent(&out, section, "", "  ") != nil {
		return ""
	}
	return out.String() + "\n"
}
