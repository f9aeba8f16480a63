package switches_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
	"github.com/questd/questd/internal/store/switches"
	"github.com/questd/questd/internal/test/testenv"
)

func open(t *testing.T) store.Store {
	t.Helper()
	s, err := filestore.Open(t.Context(), filestore.Options{Volatile: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestRivalChangesAllReachAThirdNode(t *testing.T) {
	s := open(t)
	follower := switches.New(s, capture.New())
	ctx, stop := context.WithCancel(t.Context())
	var following, setting sync.WaitGroup
	following.Go(func() { follower.Run(ctx, slog.New(slog.DiscardHandler)) })
	defer following.Wait()
	defer stop()

	want := map[string]switches.Mode{}
	for _, status := range follower.List() {
		mode := switches.Shadow
		if status.Default == mode {
			mode = switches.On
		}
		want[status.Name] = mode
		setting.Go(func() {
			if _, err := switches.New(s, capture.New()).Set(ctx, status.Name, mode); err != nil {
				t.Error(err)
			}
		})
	}
	setting.Wait()
	testenv.Eventually(t, "every change arrives", func() bool {
		for _, status := range follower.List() {
			if status.Mode != want[status.Name] {
				return false
			}
		}
		return true
	})
}

func TestWhatALaterReleaseStoredIsKept(t *testing.T) {
	s := open(t)
	stored := store.Doc{Name: "switches", Data: []byte(`{"cold_sink":"on","prefilter":"canary","warp":"on"}`)}
	if _, err := s.PutDoc(t.Context(), stored); err != nil {
		t.Fatal(err)
	}
	board := switches.New(s, capture.New())
	if _, err := board.Set(t.Context(), "compression", switches.Off); err != nil {
		t.Fatal(err)
	}
	if board.ColdSink.Mode() != switches.On || board.Prefilter.Mode() != switches.On {
		t.Errorf("modes: %+v", board.List())
	}
	docs, err := s.GetDocs(t.Context(), "switches")
	if want := `{"cold_sink":"on","compression":"off","prefilter":"canary","warp":"on"}`; err != nil || string(docs[0].Data) != want {
		t.Errorf("stored %s, %v", docs[0].Data, err)
	}
}

func TestTheDocsGiveEverySwitchAndItsDefault(t *testing.T) {
	page, err := os.ReadFile("../../../docs/operate/switches.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, status := range switches.New(nil, capture.New()).List() {
		if row := "| `" + status.Name + "` | " + string(status.Default) + " |"; !strings.Contains(string(page), row) {
			t.Errorf("no row begins %s", row)
		}
	}
}
