package httpapi

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
)

// minCompressedBytes is about where gzip's own frame stops outweighing what it saves.
const minCompressedBytes = 256

// compressed encodes JSON answers and streams of notices as Accept-Encoding allows.
func compressed(next http.Handler) http.Handler {
	types, minSize := gzhttp.ContentTypes([]string{jsonType, problemType, streamType}), gzhttp.MinSize(minCompressedBytes)
	wrapAnswers, answersErr := gzhttp.NewWrapper(types, minSize)
	// Each notice is compressed by itself. An encoder with a memory would hold a megabyte for every open stream.
	stateless := gzhttp.CompressionLevel(gzip.StatelessCompression)
	wrapStreams, streamsErr := gzhttp.NewWrapper(types, minSize, stateless, gzhttp.EnableZstd(false))
	if err := cmp.Or(answersErr, streamsErr); err != nil {
		panic(err) // the options are constants
	}
	answers, streams := wrapAnswers(next), wrapStreams(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/stream") {
			streams.ServeHTTP(w, r)
		} else {
			answers.ServeHTTP(w, r)
		}
	})
}
