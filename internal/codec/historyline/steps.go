package historyline

import (
	"bytes"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

// The steps that funnels count travel beside a commit's records, in lines that name nobody. Most commits have some,
// so they are shorter than JSON. A line has the revision, the player's arms, and the steps:
//
//	+1803895260000 @price,0,50 #1,20878 s12 s13 c12,3,45 p12,3,100,gem,piggy
//
// An epoch and a day hold for the steps that follow them. A step is its kind and quest and, as far as it has them,
// its task, amount, item and box.
const (
	stepsMark = '+'
	armMark   = '@'
	whenMark  = '#'
)

// AppendSteps adds the lines of one commit's steps, each of which counts in the player's arm of every shared
// experiment, and of its quest's own.
func AppendSteps(buf []byte, player string, rev int64, shared []*def.Arms, steps []effect.Step) []byte {
	for len(steps) > 0 {
		start, own := len(buf), ownArms(&steps[0])
		buf = strconv.AppendInt(append(buf, stepsMark), rev, 10)
		for _, arms := range shared {
			buf = appendArm(buf, arms.Of(player))
		}
		if own != nil {
			buf = appendArm(buf, own.Of(player))
		}
		var previous *effect.Step
		for previous == nil || len(steps) > 0 && ownArms(&steps[0]) == own && len(buf)-start < lineBytes {
			buf = appendStep(buf, &steps[0], previous)
			previous, steps = &steps[0], steps[1:]
		}
		buf = append(buf, '\n')
	}
	return buf
}

// ownArms returns the step's experiment, unless that is shared.
func ownArms(step *effect.Step) *def.Arms {
	if step.Experiment == nil || step.Experiment.Shared {
		return nil
	}
	return step.Experiment
}

func appendArm(buf []byte, arm def.Experiment) []byte {
	buf = append(append(buf, ' ', armMark), url.QueryEscape(arm.Name)...)
	return appendField(appendField(buf, int64(arm.From)), int64(arm.Until))
}

// appendStep takes nil for the previous step at the start of a line.
func appendStep(buf []byte, step, previous *effect.Step) []byte {
	if previous == nil || step.Epoch != previous.Epoch || step.Day != previous.Day {
		buf = strconv.AppendInt(append(buf, ' ', whenMark), step.Epoch, 10)
		buf = appendField(buf, int64(step.Day))
	}
	buf = strconv.AppendUint(append(buf, ' ', byte(step.Kind)), uint64(step.Quest), 10)
	if step.Task != 0 || step.Amount != 0 {
		buf = appendField(appendField(buf, int64(step.Task)), step.Amount)
	}
	if step.Kind == effect.Paid {
		buf = append(append(buf, ','), url.QueryEscape(step.Item)...)
		buf = append(append(buf, ','), url.QueryEscape(step.Box)...)
	}
	return buf
}

func appendField(buf []byte, n int64) []byte { return strconv.AppendInt(append(buf, ','), n, 10) }

// CutSteps reports whether a line of the outbox holds steps. If so it returns them, without the revision,
// which could be matched with a player's rows.
func CutSteps(line []byte) (steps []byte, found bool) {
	if len(line) == 0 || line[0] != stepsMark {
		return nil, false
	}
	_, steps, _ = bytes.Cut(line, []byte{' '})
	return steps, true
}

// RevOf returns the revision of a line of the outbox, or 0 if it is damaged.
func RevOf(line []byte) (rev int64) {
	if text, isSteps := bytes.CutPrefix(line, []byte{stepsMark}); isSteps {
		text, _, _ = bytes.Cut(text, []byte{' '})
		rev, _ = strconv.ParseInt(string(text), 10, 64)
	} else if r, err := Decode(line); err == nil {
		rev = r.Rev
	}
	return rev
}

// ReadSteps visits each step in lines that CutSteps returned, with the arms that it counts in.
// It skips the rest of a line from a damaged word on, and names the last such word.
func ReadSteps(lines string, visit func(step *effect.Step, arms []def.Experiment)) (err error) {
	var step effect.Step
	var arms []def.Experiment
	for line := range strings.Lines(lines) {
		step, arms = effect.Step{}, arms[:0]
		for word := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), " ") {
			if word == "" {
				continue
			}
			in, isStep := fields{rest: word[1:]}, false
			switch word[0] {
			case armMark:
				arms = append(arms, def.Experiment{Name: in.text(), From: int(in.number(8)), Until: int(in.number(8))})
			case whenMark:
				step.Epoch, step.Day = in.number(64), def.Day(in.number(32))
			default:
				step.Kind, isStep = effect.StepKind(word[0]), true
				in.step(&step)
			}
			if in.damaged || in.rest != "" {
				err = fmt.Errorf("%.64q is not a step of a funnel", word)
				break
			}
			if isStep {
				visit(&step, arms)
			}
		}
	}
	return err
}

// fields reads values with commas between them. Those that are left out at the end are zero.
type fields struct {
	rest    string
	damaged bool
}

// step reads all that follows a step's kind.
func (in *fields) step(into *effect.Step) {
	const idBits = 33 // with the sign
	into.Quest, into.Task = uint32(in.number(idBits)), uint32(in.number(idBits))
	into.Amount, into.Item, into.Box = in.number(64), in.text(), in.text()
}

func (in *fields) number(bits int) int64 {
	if in.rest == "" {
		return 0
	}
	n, err := strconv.ParseInt(in.next(), 10, bits)
	in.damaged = in.damaged || err != nil
	return n
}

func (in *fields) text() string {
	if in.rest == "" {
		return ""
	}
	text, err := url.QueryUnescape(in.next())
	in.damaged = in.damaged || err != nil
	return text
}

func (in *fields) next() (field string) {
	field, in.rest, _ = strings.Cut(in.rest, ",")
	return field
}
