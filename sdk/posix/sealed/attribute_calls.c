/* The calls that read and change attributes. Modes are kept, but bind nobody. */
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <ringmaster.h>

#include "descriptors.h"

WRAPS(statx);
WRAPS(newfstatat);
WRAPS(fstat);
WRAPS(statfs);
WRAPS(fstatfs);
WRAPS(faccessat);
WRAPS(faccessat2);
WRAPS(fchmod);
WRAPS(fchmodat);
WRAPS(fchmodat2);
WRAPS(fchown);
WRAPS(fchownat);
WRAPS(utimensat);

#define NANOSECONDS 1000000000L
/* Linux gives no device this major number. */
#define SEALED_DEVICE 0xfff

/* What `find` returns beside an entry's index, or a failure. */
#define IN_LINUX (1L << 32)

static bool names_descriptor(const char *path, int flags)
{
    return !path || (!*path && flags & AT_EMPTY_PATH);
}

static long find(int dirfd, const char *path, int flags, struct target *target)
{
    struct open_file *file;

    if (!names_descriptor(path, flags) || dirfd == AT_FDCWD) {
        int status = resolve_or_above(dirfd, names_descriptor(path, flags) ? "." : path, target);

        if (status < 0)
            return status;
        return target->store ? mounts_find(target) : IN_LINUX;
    }
    target->dirfd = dirfd;
    target->path = path;
    target->above = (struct base){0};
    if (!sealed_file(dirfd))
        return IN_LINUX;
    int status = sealed_file_usable(dirfd, &file);

    target->store = file->store;
    return status < 0 ? status : (long)file->entry;
}

static void describe(const struct store *store, uint32_t index, struct stat *status)
{
    const struct entry *entry = entry_at(store, index);
    struct timespec time = {(time_t)(entry->modified / NANOSECONDS),
                            (long)(entry->modified % NANOSECONDS)};

    *status = (struct stat){
        .st_dev = makedev(SEALED_DEVICE, store->number),
        .st_ino = index + 1,
        .st_nlink = entry->parent != NO_PARENT,
        .st_mode = entry->mode,
        .st_size = (off_t)entry->size,
        .st_blocks = (blkcnt_t)(RM_WHOLE_PAGES(entry->size) / 512),
        .st_blksize = BLOCK_BYTES,
        .st_atim = time,
        .st_mtim = time,
        .st_ctim = time,
    };
}

/* Returns IN_LINUX where only Linux's answer will do. */
static long look_up(int dirfd, const char *path, int flags, struct target *target,
                    struct stat *status)
{
    TAKE_TURN;
    long index = find(dirfd, path, flags, target);

    if (index != IN_LINUX && index >= 0)
        describe(target->store, (uint32_t)index, status);
    if (index != IN_LINUX || !target->above.store)
        return index < 0 || index == IN_LINUX ? index : 0;
    turn_end(&turn);
    /* A program that took it for a link would follow that out of the sealed folder. */
    if (is_confined || REAL(newfstatat)(AT_FDCWD, target->whole, status, 0) < 0 ||
        !S_ISDIR(status->st_mode))
        *status = (struct stat){.st_dev = makedev(SEALED_DEVICE, MOST_MOUNTS),
                                .st_ino = target->above.length,
                                .st_nlink = 1,
                                .st_mode = S_IFDIR | 0755,
                                .st_blksize = BLOCK_BYTES};
    return 0;
}

long WRAPPED(newfstatat)(int dirfd, const char *path, struct stat *status, int flags)
{
    struct target target;
    long result = look_up(dirfd, path, flags, &target, status);

    return result == IN_LINUX ? REAL(newfstatat)(target.dirfd, target.path, status, flags) : result;
}

long WRAPPED(fstat)(int fd, struct stat *status)
{
    return sealed_file(fd) ? WRAPPED(newfstatat)(fd, "", status, AT_EMPTY_PATH)
                           : REAL(fstat)(fd, status);
}

long WRAPPED(statx)(int dirfd, const char *path, int flags, unsigned mask, struct statx *status)
{
    struct target target;
    struct stat found = {0};
    long result = look_up(dirfd, path, flags, &target, &found);
    struct statx_timestamp time = {.tv_sec = found.st_mtim.tv_sec,
                                   .tv_nsec = (uint32_t)found.st_mtim.tv_nsec};

    if (result)
        return result < 0 ? result : REAL(statx)(target.dirfd, target.path, flags, mask, status);
    *status = (struct statx){
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = (uint32_t)found.st_blksize,
        .stx_nlink = (uint32_t)found.st_nlink,
        .stx_mode = (uint16_t)found.st_mode,
        .stx_ino = found.st_ino,
        .stx_size = (uint64_t)found.st_size,
        .stx_blocks = (uint64_t)found.st_blocks,
        .stx_atime = time,
        .stx_ctime = time,
        .stx_mtime = time,
        .stx_dev_major = major(found.st_dev),
        .stx_dev_minor = minor(found.st_dev),
    };
    return 0;
}

long WRAPPED(faccessat2)(int dirfd, const char *path, int mode, int flags)
{
    TAKE_TURN;
    struct target target;
    long index = find(dirfd, path, flags, &target);

    if (index < 0)
        return index;
    if (index != IN_LINUX)
        return mode & X_OK && S_ISREG(entry_at(target.store, (uint32_t)index)->mode) ? -EACCES : 0;
    if (target.above.store && (is_confined || mode == F_OK))
        return mode & W_OK ? -EACCES : 0;
    return AFTER_TURN(REAL(faccessat2)(target.dirfd, target.path, mode, flags));
}

long WRAPPED(faccessat)(int dirfd, const char *path, int mode)
{
    return WRAPPED(faccessat2)(dirfd, path, mode, 0);
}

static long describe_disk(int dirfd, const char *path, struct statfs *status)
{
    TAKE_TURN;
    struct target target;
    long index = find(dirfd, path, 0, &target);

    if (index < 0 || (index == IN_LINUX && is_confined))
        return index < 0 ? index : -EACCES;
    if (index != IN_LINUX) {
        *(char *)mempcpy(target.whole, target.store->path, target.store->path_length) = '\0';
        target.path = target.whole;
    }
    return AFTER_TURN(REAL(statfs)(target.path, status));
}

long WRAPPED(statfs)(const char *path, struct statfs *status)
{
    return describe_disk(AT_FDCWD, path, status);
}

long WRAPPED(fstatfs)(int fd, struct statfs *status)
{
    return sealed_file(fd) ? describe_disk(fd, NULL, status) : REAL(fstatfs)(fd, status);
}

struct change {
    const unsigned *mode;
    const struct timespec *modified;
};

static long change(int dirfd, const char *path, int flags, struct target *target, struct change to)
{
    TAKE_TURN;
    long index = find(dirfd, path, flags, target);

    if (index == IN_LINUX && is_confined)
        return -EACCES;
    if (index < 0 || index == IN_LINUX || (!to.mode && !to.modified))
        return index < 0 || index == IN_LINUX ? index : 0;
    int status = store_prepare_change(target->store);

    if (status < 0)
        return status;
    struct entry *entry = entry_to_change(target->store, (uint32_t)index);

    if (to.mode)
        entry->mode = (entry->mode & S_IFMT) | (*to.mode & ~S_IFMT & UINT16_MAX);
    else if (to.modified->tv_nsec == UTIME_NOW)
        entry->modified = rm_calendar_ns();
    else
        entry->modified =
            (uint64_t)to.modified->tv_sec * NANOSECONDS + (uint64_t)to.modified->tv_nsec;
    return store_commit(target->store);
}

long WRAPPED(fchmodat2)(int dirfd, const char *path, unsigned mode, int flags)
{
    struct target target;
    long result = change(dirfd, path, flags, &target, (struct change){.mode = &mode});

    return result == IN_LINUX ? REAL(fchmodat2)(target.dirfd, target.path, mode, flags) : result;
}

long WRAPPED(fchmodat)(int dirfd, const char *path, unsigned mode)
{
    struct target target;
    long result = change(dirfd, path, 0, &target, (struct change){.mode = &mode});

    return result == IN_LINUX ? REAL(fchmodat)(target.dirfd, target.path, mode) : result;
}

long WRAPPED(fchmod)(int fd, unsigned mode)
{
    return sealed_file(fd) ? WRAPPED(fchmodat)(fd, NULL, mode) : REAL(fchmod)(fd, mode);
}

/* A sealed file has no owner but the enclave, so this changes nothing. */
long WRAPPED(fchownat)(int dirfd, const char *path, unsigned user, unsigned group, int flags)
{
    struct target target;
    long result = change(dirfd, path, flags, &target, (struct change){0});

    return result == IN_LINUX ? REAL(fchownat)(target.dirfd, target.path, user, group, flags)
                              : result;
}

long WRAPPED(fchown)(int fd, unsigned user, unsigned group)
{
    return WRAPPED(fchownat)(fd, "", user, group, AT_EMPTY_PATH);
}

long WRAPPED(utimensat)(int dirfd, const char *path, const struct timespec *times, int flags)
{
    static const struct timespec now = {.tv_nsec = UTIME_NOW};
    const struct timespec *modified = times ? &times[1] : &now;
    struct change to = {.modified = modified->tv_nsec == UTIME_OMIT ? NULL : modified};
    struct target target;
    long result = change(dirfd, path, flags, &target, to);

    return result == IN_LINUX ? REAL(utimensat)(target.dirfd, target.path, times, flags) : result;
}
