package historyline

import (
	"slices"
	"testing"

	"github.com/questd/questd/internal/model/def"
	"github.com/questd/questd/internal/model/effect"
)

func TestStepsNameTheirEpochAndDayOnlyWhenThoseChange(t *testing.T) {
	steps := []effect.Step{
		{Kind: effect.Started, Quest: 12, Epoch: 1, Day: 20878},
		{Kind: effect.Paid, Quest: 12, Epoch: 1, Day: 20878, Task: 3, Amount: 100, Item: "red gem", Box: "piggy"},
		{Kind: effect.Started, Quest: 13, Epoch: 1, Day: 20878},
		{Kind: effect.Started, Quest: 14, Epoch: 2, Day: 20878},
		{Kind: effect.Completed, Quest: 14, Epoch: 2, Day: 20877, Amount: effect.Untimed},
	}
	text, _ := CutSteps(AppendSteps(nil, "ann", 7, nil, steps))
	if want := "#1,20878 s12 p12,3,100,red+gem,piggy s13 #2,20878 s14 #2,20877 c14,0,-1\n"; string(text) != want {
		t.Errorf("got %q, want %q", text, want)
	}
	var read []effect.Step
	err := ReadSteps(string(text), func(step *effect.Step, _ []def.Experiment) { read = append(read, *step) })
	if err != nil || !slices.Equal(read, steps) {
		t.Errorf("read back %+v: %v", read, err)
	}
}
