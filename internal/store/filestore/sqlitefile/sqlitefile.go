// Package sqlitefile keeps the embedded files private: from other users, and of what was deleted.
package sqlitefile

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Create makes the file if there is none, since SQLite would make it readable by all, and takes others' access
// from one that is there. It does not open an old file: closing it would drop this process's locks on it.
func Create(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err == nil {
		return file.Close()
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, name := range []string{path, path + "-wal", path + "-shm"} {
		info, err := os.Stat(name)
		if err != nil || info.Mode().Perm()&0o077 == 0 || runtime.GOOS == "windows" {
			continue
		}
		// A volume may give a file to the process's group and its ownership to another user.
		if err := os.Chmod(name, 0o600); err != nil && (info.Mode().Perm()&0o007 != 0 || !errors.Is(err, fs.ErrPermission)) {
			return fmt.Errorf("other users can read %s; as its owner, run chmod 600 on it: %w", name, err)
		}
	}
	return nil
}

// URI names the file at an absolute path to the driver.
func URI(path, query string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}
	return uri.String()
}
