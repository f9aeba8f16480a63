package node

import (
	"strings"
	"testing"
)

func TestUnsignedRewardsStayOnThisMachine(t *testing.T) {
	for target, allowed := range map[string]bool{
		"": true, "http://127.0.0.1:1/": true, "http://[::1]/": true, "http://LocalHost:1": true,
		"https://game.example/": false, "http://192.0.2.1/": false, "http://localhost@game.example/": false,
	} {
		err := (&Config{RewardURL: target, RewardSecret: []string{""}}).checkSigned()
		if (err == nil) != allowed || err != nil && !strings.Contains(err.Error(), "--reward-secret") {
			t.Errorf("%q: %v", target, err)
		}
		if err := (&Config{RewardURL: target, RewardSecret: []string{"key"}}).checkSigned(); err != nil {
			t.Errorf("%q, signed: %v", target, err)
		}
	}
}
