package def

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// addCounter gives c its key. Leaves that count alike share a counter; those that differ only in
// what the key leaves out (a daily limit, say) are told apart by their order.
func (r *Rule) addCounter(name RuleName, c *Cond) {
	for identity := c.identity(name); ; identity += "'" {
		c.Key = keyOf(identity)
		i := slices.IndexFunc(r.Counters, func(o *Cond) bool { return o.Key == c.Key })
		if i < 0 {
			r.Counters = append(r.Counters, c)
			return
		}
		if r.Counters[i].CountsLike(c) {
			return
		}
	}
}

// FreshKey names a counter that begins in this catalog version, so that no record holds it yet.
func (c *Cond) FreshKey(name RuleName, version int64) string {
	return keyOf(fmt.Sprintf("%s %s from %s in %d", name, c.counting(), c.SharedIn(version-1), version))
}

// SharedIn names the counter that this one was still a part of in an earlier version. It is empty if it has not
// been split from any since.
func (c *Cond) SharedIn(version int64) string {
	for _, split := range c.Splits {
		if split.Version > version {
			return split.From
		}
	}
	return ""
}

// Counting lists the leaves that count events, in the order written. A nil rule has none.
func (r *Rule) Counting() (leaves []*Cond) {
	if r == nil {
		return nil
	}
	r.When.Walk(func(c *Cond) {
		if c.Kind.Drive == ByEvents {
			leaves = append(leaves, c)
		}
	})
	return leaves
}

// Rekeyed brings Counters up to date once the publisher has replaced keys.
func (r *Rule) Rekeyed() {
	r.Counters = nil
	for _, leaf := range r.Counting() {
		if !slices.ContainsFunc(r.Counters, func(o *Cond) bool { return o.Key == leaf.Key }) {
			r.Counters = append(r.Counters, leaf)
		}
	}
}

// CountsLike reports whether two counting leaves differ in nothing but their targets.
func (c *Cond) CountsLike(o *Cond) bool { return c.counting() == o.counting() }

// Equal reports whether two filters make the same tests, in whatever order.
func (w Where) Equal(o Where) bool { return w.canonical() == o.canonical() }

func keyOf(identity string) string {
	sum := sha256.Sum256([]byte(identity))
	return base64.RawURLEncoding.EncodeToString(sum[:4])[:5]
}

func (c *Cond) identity(name RuleName) string {
	return fmt.Sprintf("%s %s %s", name, c.measuring(), c.Where.canonical())
}

// measuring spells what is measured, in which events.
func (c *Cond) measuring() string {
	text := fmt.Sprintf("%s %q", c.Kind.Name, c.Attr.Name)
	if c.Tag != "" {
		text += fmt.Sprintf(" of %q", c.Tag)
	}
	return text
}

// MeasuresLike reports whether two counting leaves take the same measure of one attribute.
func (c *Cond) MeasuresLike(o *Cond) bool {
	return c.Kind.Name == o.Kind.Name && c.Attr.Name == o.Attr.Name && c.Tag == o.Tag
}

// StatisticField names the stored value of a statistic that began to count in this catalog version.
func (a *Attr) StatisticField(version int64) string {
	return a.Name + "#" + keyOf(fmt.Sprint(a.Statistic.counting(), version))
}

// counting spells all that decides what c counts, without its target. Stored keys depend on this exact text.
func (c *Cond) counting() string {
	var values []string
	for _, s := range c.Kind.Settings {
		values = append(values, fmt.Sprintf("%#v", c.Settings.plain(s)))
	}
	settings := cmp.Or(strings.Join(values, ","), "0")
	text := fmt.Sprintf("%s %s %s %d", c.measuring(), c.Where.canonical(), settings, c.MaxPerDay)
	if c.MaxPerWeek > 0 {
		text += fmt.Sprintf(" %d", c.MaxPerWeek)
	}
	if c.ResetOn != nil {
		text += fmt.Sprintf(" %q %s", c.ResetOn.Attr.Name, c.ResetOn.Where.canonical())
	}
	return text
}

// canonical spells w the same whatever the order of its tests and values. Stored keys depend on it.
func (w Where) canonical() string {
	tests := make([]string, len(w))
	for i, test := range w {
		values := make([]string, len(test.OneOf))
		for j, v := range test.OneOf {
			values[j] = fmt.Sprintf("%d%q", v.Kind, v.String())
		}
		slices.Sort(values)
		tests[i] = fmt.Sprintf("%q%s%s..%s", test.Tag, slices.Compact(values), test.AtLeast, test.AtMost)
		if test.Not {
			tests[i] += "!"
		}
	}
	slices.Sort(tests)
	return strings.Join(tests, ",")
}

// normalize puts the text that the quest's filters look for in Unicode NFC.
// It comes after the keys, which stored records hold as derived from the text as it was written.
func (q *Quest) normalize() {
	for _, trigger := range q.triggers {
		trigger.Where.normalize()
	}
	if q.Audience != nil {
		q.Audience.Profile.normalize()
	}
}

func (w Where) normalize() {
	for _, test := range w {
		for i := range test.OneOf {
			test.OneOf[i].Text = norm.NFC.String(test.OneOf[i].Text)
		}
	}
}
