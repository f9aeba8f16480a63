package typescript

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/questd/questd/internal/test/testenv"
)

// startControls returns the address at which the tests in Node break the network.
// restart is called off the test's goroutine.
func startControls(t *testing.T, network *testenv.Network, restart func()) string {
	mux := http.NewServeMux()
	for name, act := range map[string]func(){
		"offline":     network.Cut,
		"online":      network.Mend,
		"lose-answer": func() { network.LosesAnswer.Store(true) },
		"restart":     restart,
	} {
		mux.HandleFunc("POST /test/"+name, func(http.ResponseWriter, *http.Request) { act() })
	}
	controls := httptest.NewServer(mux)
	t.Cleanup(controls.Close)
	return controls.URL
}
