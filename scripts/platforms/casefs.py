"""casefs.py <empty folder> <mount point>: a file system that folds case and Unicode form and keeps names, as APFS does.

Each file lies in the folder under its folded name. Its own spelling is remembered only while this runs.
"""
import functools
import os
import sys
import unicodedata

from fuse import FUSE, Operations, fuse_get_context

STAT_FIELDS = ['st_mode', 'st_nlink', 'st_size', 'st_blocks', 'st_uid', 'st_gid', 'st_ino']
IS_ROOT = os.geteuid() == 0


def raw(text):
    """Names arrive as Latin-1, which lets any bytes through."""
    return text.encode('latin-1')


@functools.lru_cache(maxsize=65536)
def folded(text):
    name = raw(text).decode('utf-8', 'surrogateescape')
    return unicodedata.normalize('NFD', name).casefold().encode('utf-8', 'surrogateescape')


class Folding(Operations):
    use_ns = True

    def __init__(self, folder):
        self.folder = os.fsencode(folder)
        # By the inode of the directory and the folded name.
        self.spellings = {}

    def real(self, path):
        return self.folder + folded(path)

    def remember(self, path):
        directory, name = os.path.split(path)
        self.spellings[os.lstat(self.real(directory)).st_ino, folded(name)] = name

    def made(self, path):
        self.remember(path)
        if IS_ROOT:
            user, group, _ = fuse_get_context()
            os.lchown(self.real(path), user, group)

    def getattr(self, path, handle=None):
        stat = os.fstat(handle) if handle else os.lstat(self.real(path))
        fields = {field: getattr(stat, field) for field in STAT_FIELDS}
        return dict(fields, st_atime=stat.st_atime_ns, st_mtime=stat.st_mtime_ns, st_ctime=stat.st_ctime_ns)

    def readdir(self, path, _handle):
        inode = os.lstat(self.real(path)).st_ino
        names = [self.spellings[inode, name] for name in os.listdir(self.real(path))]
        return [(name, {'st_ino': 1}, 0) for name in ['.', '..', *names]]

    def create(self, path, mode, _info=None):
        handle = os.open(self.real(path), os.O_RDWR | os.O_CREAT, mode)
        self.made(path)
        return handle

    def mkdir(self, path, mode):
        os.mkdir(self.real(path), mode)
        self.made(path)

    def mknod(self, path, mode, device):
        os.mknod(self.real(path), mode, device)
        self.made(path)

    def symlink(self, path, target):
        os.symlink(raw(target), self.real(path))
        self.made(path)

    def link(self, path, source):
        os.link(self.real(source), self.real(path), follow_symlinks=False)
        self.remember(path)

    def rename(self, source, path):
        os.rename(self.real(source), self.real(path))
        self.remember(path)

    def statfs(self, _path):
        usage = os.statvfs(self.folder)
        return {field: getattr(usage, field) for field in dir(usage) if field.startswith('f_')}

    def readlink(self, path): return os.readlink(self.real(path)).decode('latin-1')
    def rmdir(self, path): os.rmdir(self.real(path))
    def unlink(self, path): os.unlink(self.real(path))
    def chmod(self, path, mode): os.chmod(self.real(path), mode)
    def chown(self, path, user, group): os.lchown(self.real(path), user, group)
    def utimens(self, path, times): os.utime(self.real(path), ns=times, follow_symlinks=False)
    def truncate(self, path, size, handle=None): os.truncate(handle or self.real(path), size)
    def open(self, path, flags): return os.open(self.real(path), flags)
    def read(self, _path, size, offset, handle): return os.pread(handle, size, offset)
    def write(self, _path, data, offset, handle): return os.pwrite(handle, data, offset)
    def release(self, _path, handle): os.close(handle)


os.umask(0)
# The kernel may cache nothing, since it does not know that two spellings are one file.
FUSE(Folding(os.path.abspath(sys.argv[1])), sys.argv[2], encoding='latin-1', foreground=True, nothreads=True,
     use_ino=True, hard_remove=True, default_permissions=True, allow_other=IS_ROOT, big_writes=True,
     entry_timeout=0, attr_timeout=0, negative_timeout=0)
