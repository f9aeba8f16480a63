package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/questd/questd/internal/store"
	"github.com/questd/questd/internal/store/filestore"
)

const lowDiskBytes = 1 << 30

// disk is what the system tells of the place of a folder.
type disk struct {
	flaw      string // why data does not last on this kind of file system
	freeBytes uint64
	unusable  error
}

// Embedded checks the embedded store. Its results mean the same as those of Report.Redis.
func (r *Report) Embedded(ctx context.Context, dir string, partitions int) (s *filestore.Store, reached bool) {
	about := r.About("embedded store")
	s, err := filestore.Inspect(ctx, dir, partitions)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = store.NewInfo(partitions)
		about.OK("there is none in %s yet; serve will create one", dir)
	}
	if about.Failed(err) || s == nil {
		return nil, err == nil
	}
	about.OK("%s is sound", filestore.Path(dir))
	if file, err := os.Stat(filestore.Path(dir)); err == nil && file.Mode()&0o007 != 0 && runtime.GOOS != "windows" {
		about.Add(Warn, "any user may open the file, which holds the secret behind random rewards", "chmod 600 it")
	}
	return s, true
}

// Folder checks the place where a node keeps files. holds says what they are.
func (r *Report) Folder(dir, holds string) {
	about := r.About("data folder")
	dir, err := filepath.Abs(dir)
	if about.Failed(err) {
		return
	}
	// A folder that is yet to be made will lie in its nearest parent.
	nearest := dir
	info, err := os.Stat(nearest)
	for ; errors.Is(err, fs.ErrNotExist) && nearest != filepath.Dir(nearest); info, err = os.Stat(nearest) {
		nearest = filepath.Dir(nearest)
	}
	if err == nil && !info.IsDir() {
		err = fmt.Errorf("%s is not a folder", nearest)
	}
	if about.Failed(err) {
		return
	}
	switch d, known := diskOf(nearest); {
	case !known:
		about.Add(Warn, "the kind of disk under "+dir+" was not checked", "make sure that it is local, and lasts")
	case d.unusable != nil:
		about.Failed(fmt.Errorf("this user cannot write in %s: %w", nearest, d.unusable))
	case d.flaw != "":
		about.Add(Risk, dir+" holds "+holds+", and "+d.flaw, "give --data a folder on a local disk or volume")
	case d.freeBytes < lowDiskBytes:
		about.Add(Warn, fmt.Sprintf("%s has only %d MiB free", dir, d.freeBytes>>20), "make room")
	default:
		about.OK("%s holds %s, and has %d GiB free", dir, holds, d.freeBytes>>30)
	}
}
