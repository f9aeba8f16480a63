// Package configs embeds the sample server config, catalog and scenarios.
package configs

import "embed"

// FS holds catalog/, scenarios/ and questd.yaml.
//
//go:embed *.yaml catalog scenarios
var FS embed.FS
