package mongostore

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/questd/questd/capture"
	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/test/testenv"
)

func TestABadURLShowsNoPassword(t *testing.T) {
	own, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0") // where a URL that is wrongly taken would lead
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	const malformed = "is not like"
	for url, cause := range map[string]string{
		"user:s3cret@HOST":                       malformed,
		"mongodb://user:s3cret/x@HOST":           malformed,
		"mongodb://user:s3cret%zz@HOST":          malformed,
		"mongodb://user:s3cret:x@HOST":           malformed,
		"mongodb://user:s3cret@x@HOST":           malformed,
		"mongodb://user:s3cret@HOST/?tls=s3cret": malformed,

		"mongodb://user:s3cret@HOST/?tlsCAFile=absent.pem":                                      "absent.pem: no such file",
		"mongodb://HOST/?tlsCertificateKeyFile=absent.pem":                                      "absent.pem: no such file",
		"mongodb://user:s3cret@HOST/?tlsCAFile=archive.go":                                      "(archive.go) is not the PEM",
		"mongodb://HOST/?tlsCertificateKeyFile=archive.go&tlsCertificateKeyFilePassword=s3cret": "(archive.go) is not the PEM",
	} {
		if archive, err := Open(strings.Replace(url, "HOST", own.Addr().String(), 1), 1, capture.New()); err == nil {
			archive.Close()
			t.Errorf("%s was taken", url)
		} else if strings.Contains(err.Error(), "s3cret") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestAServerThatIsSlowToGreetIsNotTakenForAway(t *testing.T) {
	t.Parallel()
	server := testenv.Mongo(t)
	server.Pause()
	archive, err := Open(server.URL, 1, capture.New())
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	inspected := make(chan error)
	go func() {
		_, err := archive.Inspect(t.Context())
		inspected <- err
	}()
	time.Sleep(selectTimeout + 300*time.Millisecond)
	server.Resume()
	if err := <-inspected; err != nil {
		t.Error(err)
	}
}

func TestRevisionsOnlyRiseOverTLS(t *testing.T) {
	server := testenv.MongoTLS(t, testenv.NewCertificate(t))
	open := func(url string) *Archive {
		archive, err := Open(url, 1, capture.New())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { archive.Close() })
		return archive
	}
	a, ctx := open(server.URL), t.Context()
	testenv.Eventually(t, "MongoDB is paired", func() bool {
		_, err := a.Pair(ctx, store.Pairing{Archive: "a"}, false)
		return err == nil
	})
	put := func(rev int64) error { return a.Put(ctx, []store.Copy{{Player: "p", Rev: rev}}) }
	bury := func(rev int64) error { return a.Bury(ctx, "p", rev) }
	for i, step := range []struct {
		do       func(int64) error
		rev, has int64
		live     bool
	}{{put, 5, 5, true}, {put, 4, 5, true}, {bury, 5, 5, true}, {bury, 6, 6, false}, {put, 5, 6, false}, {put, 6, 6, true}} {
		if err := step.do(step.rev); err != nil {
			t.Fatal(err)
		}
		docs, err := a.Get(ctx, "a", 0, []string{"p"})
		if err != nil || docs[0].Rev != step.has || docs[0].Live() != step.live {
			t.Fatalf("step %d left %+v, %v", i, docs, err)
		}
	}

	untrusting := open("mongodb://" + server.Addr + "/?tls=true&serverSelectionTimeoutMS=200")
	testenv.Eventually(t, "an unknown certificate is refused by name", func() bool {
		_, _, err := untrusting.Pairing(ctx)
		return err != nil && strings.Contains(err.Error(), "certificate")
	})
}
