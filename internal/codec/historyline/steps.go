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
//	+1803895260000 @price,0,50 s12,1,20878 c12,1,20878,3,45 p12,1,20878,3,100,gem,piggy
//
// A step is its kind, quest, epoch and day and, as far as it has them, its task, amount, item and box.

const (
	stepsMark = '+'
	armMark   = '@'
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
		for more := true; more; more = len(steps) > 0 && ownArms(&steps[0]) == own && len(buf)-start < lineBytes {
			buf, steps = appendStep(buf, &steps[0]), steps[1:]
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

func appendStep(buf []byte, step *effect.Step) []byte {
	buf = strconv.AppendUint(append(buf, ' ', byte(step.Kind)), uint64(step.Quest), 10)
	buf = appendField(appendField(buf, step.Epoch), int64(step.Day))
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
		arms = arms[:0]
		for word := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), " ") {
			if word == "" {
				continue
			}
			in := fields{rest: word[1:]}
			if word[0] == armMark {
				arms = append(arms, def.Experiment{Name: in.text(), From: int(in.number(8)), Until: int(in.number(8))})
			} else {
				step = in.step(effect.StepKind(word[0]))
			}
			if in.damaged || in.rest != "" {
				err = fmt.Errorf("%.64q is not a step of a funnel", word)
				break
			}
			if word[0] != armMark {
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

func (in *fields) step(kind effect.StepKind) effect.Step {
	const idBits = 33 // with the sign
	return effect.Step{
		Kind: kind, Quest: uint32(in.number(idBits)), Epoch: in.number(64), Day: def.Day(in.number(32)),
		Task: uint32(in.number(idBits)), Amount: in.number(64), Item: in.text(), Box: in.text(),
	}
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
