package edit

import (
	"bytes"
	"maps"
	"slices"

	"github.com/questd/questd/internal/model/def"
)

// The functions here tell whether two definitions, each of its own catalog, mean the same.

// bothOrNeither compares two things that may be absent.
func bothOrNeither[T any](a, b *T, same func(a, b *T) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	return same(a, b)
}

func equal[T comparable](a, b *T) bool { return *a == *b }

func sameAttrName(a, b *def.Attr) bool {
	return bothOrNeither(a, b, func(a, b *def.Attr) bool { return a.Name == b.Name })
}

func sameWhen(a, b *def.Rule) bool {
	return bothOrNeither(a, b, func(a, b *def.Rule) bool { return sameCond(a.When, b.When) })
}

func sameCond(a, b *def.Cond) bool {
	return sameShape(a, b) && a.AtLeast == b.AtLeast && a.AtMost == b.AtMost && a.After == b.After &&
		slices.EqualFunc(a.Parts, b.Parts, sameCond)
}

// sameShape leaves out a condition's parts and how much it asks for.
func sameShape(a, b *def.Cond) bool {
	sameTrigger := func(a, b *def.Trigger) bool { return sameAttrName(a.Attr, b.Attr) && a.Where.Equal(b.Where) }
	return a.Kind.Name == b.Kind.Name && sameAttrName(a.Attr, b.Attr) && a.Tag == b.Tag && a.Where.Equal(b.Where) &&
		maps.Equal(a.Settings, b.Settings) && slices.Equal(a.IDs, b.IDs) &&
		a.MaxPerDay == b.MaxPerDay && a.MaxPerWeek == b.MaxPerWeek && bothOrNeither(a.ResetOn, b.ResetOn, sameTrigger)
}

// samePartLabels compares the names and meta of two conditions' parts, as far as both have those parts.
func samePartLabels(a, b *def.Cond) bool {
	for i := range min(len(a.Parts), len(b.Parts)) {
		x, y := a.Parts[i], b.Parts[i]
		if !x.Name.Equal(y.Name) || !bytes.Equal(x.Meta, y.Meta) || !samePartLabels(x, y) {
			return false
		}
	}
	return true
}

func sameQuestLabels(a, b *def.Quest) bool {
	return a.Name.Equal(b.Name) && a.Description.Equal(b.Description) && a.Class == b.Class && a.Area == b.Area &&
		bytes.Equal(a.Meta, b.Meta) && (a.Unlock == nil || b.Unlock == nil || samePartLabels(a.Unlock, b.Unlock))
}

func sameTaskLabels(a, b *def.Task) bool {
	sameParts := func(a, b *def.Rule) bool { return a == nil || b == nil || samePartLabels(a.When, b.When) }
	return a.Name.Equal(b.Name) && a.Description.Equal(b.Description) && bytes.Equal(a.Meta, b.Meta) &&
		slices.EqualFunc(a.Rules[:], b.Rules[:], sameParts)
}

func sameLocks(a, b *def.Quest) bool {
	return sameQuests(a.Requires, b.Requires) && sameQuests(a.RequiresAny, b.RequiresAny) &&
		bothOrNeither(a.Unlock, b.Unlock, sameCond)
}

// noEasier reports whether `is` surely comes true no sooner than `was`.
func noEasier(was, is *def.Cond) bool {
	if was.Kind.Drive == def.ByOpposite {
		return sameCond(was, is)
	}
	return sameShape(was, is) && is.AtLeast >= was.AtLeast && is.AtMost <= was.AtMost && is.After >= was.After &&
		slices.EqualFunc(was.Parts, is.Parts, noEasier)
}

func actionsOf(rule *def.Rule) []*def.Action {
	if rule == nil {
		return nil
	}
	return rule.Do
}

func sameActions(a, b []*def.Action) bool {
	sameBox := func(a, b *def.Box) bool { return a.Name == b.Name }
	sameBranch := func(a, b def.Branch) bool { return a.Weight == b.Weight && sameActions(a.Do, b.Do) }
	return slices.EqualFunc(a, b, func(a, b *def.Action) bool {
		return a.Kind.Name == b.Kind.Name && a.Text == b.Text && a.Amount == b.Amount &&
			sameAttrName(a.By, b.By) && slices.Equal(a.Steps, b.Steps) && bytes.Equal(a.Meta, b.Meta) &&
			maps.Equal(a.Settings, b.Settings) &&
			sameAttrName(a.Attr, b.Attr) && bothOrNeither(a.Box, b.Box, sameBox) &&
			slices.EqualFunc(a.Branches, b.Branches, sameBranch)
	})
}

func sameOptions(a, b []def.Option) bool {
	return slices.EqualFunc(a, b, func(a, b def.Option) bool { return a.Name == b.Name && sameActions(a.Do, b.Do) })
}

func sameDays(a, b *def.Calendar) bool {
	return a.Zone.String() == b.Zone.String() && a.PlayerZone == b.PlayerZone && a.DayStarts == b.DayStarts
}

func sameMoment(a, b def.Moment) bool { return a.Local == b.Local && a.Time.Equal(b.Time) }

func sameWindow(a, b *def.Window) bool {
	return bothOrNeither(a, b, func(a, b *def.Window) bool {
		return sameMoment(a.From, b.From) && sameMoment(a.Until, b.Until) && sameMoment(a.ClaimUntil, b.ClaimUntil) &&
			a.Every == b.Every && a.Lasts == b.Lasts && a.ClaimFor == b.ClaimFor &&
			sameAttrName(a.FromEvent, b.FromEvent) && a.AfterGap == b.AfterGap &&
			a.Days == b.Days && a.ClaimDays == b.ClaimDays && a.Repeat == b.Repeat
	})
}

func samePreview(a, b *def.Quest) bool { return windowOf(a).Preview == windowOf(b).Preview }

func sameModel(a, b *def.Quest) bool {
	return a.Model.Name == b.Model.Name && maps.Equal(a.Settings, b.Settings)
}

func sameAudience(a, b *def.Audience) bool {
	return bothOrNeither(a, b, func(a, b *def.Audience) bool {
		return a.Profile.Equal(b.Profile) && a.List == b.List && bothOrNeither(a.Experiment, b.Experiment, equal)
	})
}

func sameQuests(a, b []*def.Quest) bool {
	ids := func(quests []*def.Quest) (list []uint32) {
		for _, q := range quests {
			list = append(list, q.ID)
		}
		slices.Sort(list)
		return slices.Compact(list)
	}
	return slices.Equal(ids(a), ids(b))
}

func sameAttr(a, b *def.Attr) bool {
	return bothOrNeither(a.Key, b.Key, equal) && a.Dedupe == b.Dedupe && a.Source == b.Source &&
		a.Remember == b.Remember && bothOrNeither(a.Statistic, b.Statistic, sameShape)
}
