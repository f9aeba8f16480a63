package demo

import (
	"embed"
	"net/http"

	"github.com/questd/questd/internal/front/console"
)

// page/game.js is generated from client/typescript/demo, and committed so that the build needs only Go.
//
//go:embed page
var page embed.FS

const pagePath = "/play/"

// MountPage serves a small game that plays the sample catalog.
func MountPage(mux *http.ServeMux) {
	files, err := page.ReadDir("page")
	if err != nil {
		panic(err) // the files are part of the binary
	}
	for _, file := range files {
		data, err := page.ReadFile("page/" + file.Name())
		if err != nil {
			panic(err)
		}
		pattern := "GET " + pagePath + file.Name()
		if file.Name() == "index.html" {
			pattern = "GET " + pagePath + "{$}"
		}
		mux.Handle(pattern, console.File(file.Name(), data))
	}
}
