package doctor

import "golang.org/x/sys/unix"

func diskOf(dir string) (d disk, known bool) {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return d, false
	}
	d.freeBytes, d.unusable = fs.Bavail*uint64(fs.Bsize), unix.Access(dir, unix.W_OK)
	switch uint32(fs.Type) {
	case unix.TMPFS_MAGIC, unix.RAMFS_MAGIC:
		d.flaw = "is in memory: a reboot loses it"
	case unix.OVERLAYFS_SUPER_MAGIC:
		d.flaw = "is in a container's own layer: it goes when the container is removed"
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		d.flaw = "is on a network share, where SQLite's locks and log can damage it"
	}
	return d, true
}
