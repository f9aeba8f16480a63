//go:build !linux

package doctor

func diskOf(string) (d disk, known bool) { return d, false }
