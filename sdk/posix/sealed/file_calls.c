/* The calls on an open sealed file's contents. */
#include <dirent.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <ringmaster.h>

#include "descriptors.h"

WRAPS(read);
WRAPS(readv);
WRAPS(pread64);
WRAPS(preadv);
WRAPS(write);
WRAPS(writev);
WRAPS(pwrite64);
WRAPS(pwritev);
WRAPS(lseek);
WRAPS(fsync);
WRAPS(fdatasync);
WRAPS(syncfs);
WRAPS(ftruncate);
WRAPS(fallocate);
WRAPS(flock);
WRAPS(getdents64);
WRAPS(mmap);

#define AT_POSITION (-1)

/* A write this long after the last commit makes another, so that a fault loses little. */
#define COMMIT_INTERVAL_NS 1000000000UL

static struct entry *entry_of(const struct open_file *file)
{
    return entry_at(file->store, file->entry);
}

static int open_for(int fd, int access, struct open_file **file)
{
    int status = sealed_file_usable(fd, file);
    int mode = status < 0 ? 0 : (*file)->flags & O_ACCMODE; /* musl's has O_PATH */

    if (status < 0)
        return status;
    if (mode != O_RDWR && mode != access)
        return -EBADF;
    return S_ISDIR(entry_of(*file)->mode) ? -EISDIR : 0;
}

static int commit(struct open_file *file)
{
    int status = store_commit(file->store);

    file->has_changed &= status < 0;
    return status;
}

static long finish_writing(struct open_file *file, long count)
{
    bool is_due = rm_now_ns() - file->store->commit_time >= COMMIT_INTERVAL_NS;

    file->has_changed = true;
    entry_to_change(file->store, file->entry)->modified = rm_calendar_ns();

    int status = is_due || file->flags & O_DSYNC ? commit(file) : 0;

    return status < 0 ? status : count;
}

static long total_size(const struct iovec *parts, int count)
{
    size_t size = 0;

    while (count--)
        size += parts[count].iov_len;
    return (long)size;
}

static long transfer(int fd, const struct iovec *parts, int count, off_t offset, int access)
{
    TAKE_TURN;
    struct open_file *file;
    long done = 0, moved = count < 0 || count > IOV_MAX ? -EINVAL : open_for(fd, access, &file);
    bool writes = access == O_WRONLY;

    /* A confined enclave's standard streams are as /dev/null is. */
    if (moved == -EACCES)
        return writes ? total_size(parts, count) : 0;
    if (moved == 0 && writes)
        moved = store_prepare_change(file->store);
    if (moved < 0)
        return moved;
    uint64_t start = offset == AT_POSITION ? file->position : (uint64_t)offset;

    start = writes && file->flags & O_APPEND ? entry_of(file)->size : start;
    for (const struct iovec *part = parts; part < parts + count; part++) {
        uint64_t at = start + (uint64_t)done;

        moved = writes ? contents_write(file->store, file->entry, part->iov_base, part->iov_len, at)
                       : contents_read(file->store, file->entry, part->iov_base, part->iov_len, at);
        if (moved < 0 && (!writes || !done || file->store->has_failed))
            return moved;
        done += moved < 0 ? 0 : moved;
        if ((size_t)moved != part->iov_len)
            break;
    }
    if (offset == AT_POSITION)
        file->position = start + (uint64_t)done;
    return writes && done ? finish_writing(file, done) : done;
}

long WRAPPED(readv)(int fd, const struct iovec *parts, int count)
{
    return sealed_file(fd) ? transfer(fd, parts, count, AT_POSITION, O_RDONLY)
                           : REAL(readv)(fd, parts, count);
}

long WRAPPED(writev)(int fd, const struct iovec *parts, int count)
{
    return sealed_file(fd) ? transfer(fd, parts, count, AT_POSITION, O_WRONLY)
                           : REAL(writev)(fd, parts, count);
}

long WRAPPED(preadv)(int fd, const struct iovec *parts, int count, off_t offset)
{
    return sealed_file(fd) && offset >= 0 ? transfer(fd, parts, count, offset, O_RDONLY)
                                          : REAL(preadv)(fd, parts, count, offset);
}

long WRAPPED(pwritev)(int fd, const struct iovec *parts, int count, off_t offset)
{
    return sealed_file(fd) && offset >= 0 ? transfer(fd, parts, count, offset, O_WRONLY)
                                          : REAL(pwritev)(fd, parts, count, offset);
}

long WRAPPED(read)(int fd, void *buffer, size_t size)
{
    return WRAPPED(readv)(fd, &(struct iovec){buffer, size}, 1);
}

long WRAPPED(write)(int fd, const void *buffer, size_t size)
{
    return WRAPPED(writev)(fd, &(struct iovec){(void *)buffer, size}, 1);
}

long WRAPPED(pread64)(int fd, void *buffer, size_t size, off_t offset)
{
    return WRAPPED(preadv)(fd, &(struct iovec){buffer, size}, 1, offset);
}

long WRAPPED(pwrite64)(int fd, const void *buffer, size_t size, off_t offset)
{
    return WRAPPED(pwritev)(fd, &(struct iovec){(void *)buffer, size}, 1, offset);
}

long WRAPPED(lseek)(int fd, off_t offset, int whence)
{
    if (!sealed_file(fd))
        return REAL(lseek)(fd, offset, whence);
    TAKE_TURN;
    struct open_file *file;
    int status = sealed_file_usable(fd, &file);

    if (status < 0)
        return status;
    off_t size = (off_t)entry_of(file)->size, start = whence == SEEK_END ? size : 0;

    if (whence == SEEK_DATA || whence == SEEK_HOLE) {
        if (offset < 0 || offset >= size)
            return -ENXIO;
        offset = whence == SEEK_HOLE ? size : offset;
    } else if (whence == SEEK_CUR) {
        start = (off_t)file->position;
    } else if (whence != SEEK_SET && whence != SEEK_END) {
        return -EINVAL;
    }
    if (__builtin_add_overflow(start, offset, &offset) || offset < 0)
        return -EINVAL;
    file->position = (uint64_t)offset;
    return offset;
}

static long sync_sealed(int fd)
{
    TAKE_TURN;
    struct open_file *file;
    int status = sealed_file_usable(fd, &file);

    return status < 0 ? status : commit(file);
}

long WRAPPED(fsync)(int fd)
{
    return sealed_file(fd) ? sync_sealed(fd) : REAL(fsync)(fd);
}

long WRAPPED(fdatasync)(int fd)
{
    return sealed_file(fd) ? sync_sealed(fd) : REAL(fdatasync)(fd);
}

long WRAPPED(syncfs)(int fd)
{
    return sealed_file(fd) ? sync_sealed(fd) : REAL(syncfs)(fd);
}

static long resize(int fd, off_t size, bool may_shrink)
{
    TAKE_TURN;
    struct open_file *file;
    int status = size < 0 ? -EINVAL : open_for(fd, O_WRONLY, &file);

    if (status < 0 || (!may_shrink && (uint64_t)size <= entry_of(file)->size))
        return status;
    status = store_resize(file->store, file->entry, (uint64_t)size);
    file->has_changed |= status == 0;
    return status;
}

long WRAPPED(ftruncate)(int fd, off_t length)
{
    return sealed_file(fd) ? resize(fd, length, true) : REAL(ftruncate)(fd, length);
}

/* It reserves no room, since each change needs a block that the last commit doesn't use. */
long WRAPPED(fallocate)(int fd, int mode, off_t offset, off_t length)
{
    if (!sealed_file(fd))
        return REAL(fallocate)(fd, mode, offset, length);
    if (offset < 0 || length <= 0 || __builtin_add_overflow(offset, length, &length))
        return -EINVAL;
    return mode ? -EOPNOTSUPP : resize(fd, length, false);
}

static long try_lock(int fd, int lock)
{
    TAKE_TURN;
    struct open_file *file;
    int status = sealed_file_usable(fd, &file);

    if (status < 0 || (lock && descriptors_have_lock(file, lock)))
        return status < 0 ? status : -EWOULDBLOCK;
    file->lock = lock;
    return 0;
}

long WRAPPED(flock)(int fd, int operation)
{
    int kind = operation & ~LOCK_NB;
    long status;

    if (!sealed_file(fd))
        return REAL(flock)(fd, operation);
    if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN)
        return -EINVAL;
    while ((status = try_lock(fd, kind & ~LOCK_UN)) == -EWOULDBLOCK && !(operation & LOCK_NB))
        if (rm_sys_nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL) < 0)
            return -EINTR;
    return status;
}

/* The first two positions are `.` and `..`, and each other is an entry's index and one. */
static const char *name_at(const struct open_file *folder, uint32_t *index)
{
    uint32_t parent = entry_of(folder)->parent;

    if (folder->position < 2) {
        *index = folder->position && parent != NO_PARENT ? parent : folder->entry;
        return folder->position ? ".." : ".";
    }
    const struct entry *entry = entry_at(folder->store, *index = (uint32_t)folder->position - 1);

    return entry->mode && entry->parent == folder->entry ? entry->name : NULL;
}

long WRAPPED(getdents64)(int fd, void *entries, size_t size)
{
    if (!sealed_file(fd))
        return REAL(getdents64)(fd, entries, size);
    TAKE_TURN;
    struct open_file *folder;
    size_t filled = 0;
    int status = sealed_file_usable(fd, &folder);

    if (status < 0 || !S_ISDIR(entry_of(folder)->mode))
        return status < 0 ? status : -ENOTDIR;
    for (; folder->position <= folder->store->entry_count; folder->position++) {
        struct dirent record = {0};
        uint32_t index;
        const char *name = name_at(folder, &index);

        if (!name)
            continue;
        size_t length = (offsetof(struct dirent, d_name) + strlen(name) + 8) & ~7UL;

        if (length > size - filled)
            return filled ? (long)filled : -EINVAL;
        record.d_ino = index + 1;
        record.d_off = (off_t)folder->position + 1;
        record.d_reclen = (unsigned short)length;
        record.d_type = S_ISDIR(entry_at(folder->store, index)->mode) ? DT_DIR : DT_REG;
        memcpy(record.d_name, name, strlen(name));
        memcpy((char *)entries + filled, &record, length);
        filled += length;
    }
    return (long)filled;
}

/* As for any file, a mapping is a private copy. */
long WRAPPED(mmap)(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (flags & MAP_ANONYMOUS || !sealed_file(fd))
        return REAL(mmap)(address, size, protection, flags, fd, offset);
    if (offset < 0 || offset % RM_PAGE_SIZE)
        return -EINVAL;
    if ((flags & MAP_TYPE) != MAP_PRIVATE)
        return -ENODEV;
    long pages = REAL(mmap)(address, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0);

    if (pages < 0)
        return pages;
    long status = WRAPPED(pread64)(fd, (void *)pages, RM_WHOLE_PAGES(size), offset);

    if (status >= 0)
        status = rm_sys_mprotect((void *)pages, size, protection);
    if (status < 0)
        rm_sys_munmap((void *)pages, size);
    return status < 0 ? status : pages;
}
