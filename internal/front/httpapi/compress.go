package httpapi

import (
	"net/http"

	"github.com/klauspost/compress/gzhttp"
)

// minCompressedBytes is about where gzip's own frame stops outweighing what it saves.
const minCompressedBytes = 256

// compressed encodes JSON answers as Accept-Encoding allows. Streams pass as they are: an encoder for each would
// hold hundreds of kilobytes for as long as it is open.
func compressed(next http.Handler) http.Handler {
	wrap, err := gzhttp.NewWrapper(
		gzhttp.ContentTypes([]string{jsonType, problemType}),
		gzhttp.MinSize(minCompressedBytes),
	)
	if err != nil {
		panic(err) // the options are constants
	}
	return wrap(next)
}
