/* These calls read and change a file's attributes. */
#include <sys/sysmacros.h>
#include <unistd.h>

#include "../io/descriptor.h"
#include "../io/device.h"
#include "../io/local.h"
#include "../io/rpc.h"
#include "../io/stat.h"

long rm_sys_statx(int dirfd, const char *path, int flags, unsigned mask, struct statx *status)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(dirfd);
    bool is_local = file && file_is_local(file) && path && !*path && flags & AT_EMPTY_PATH;

    if (is_local || is_owned_device(path)) {
        *status = (struct statx){.stx_mask = STATX_BASIC_STATS,
                                 .stx_blksize = PIPE_BUF,
                                 .stx_nlink = 1,
                                 .stx_mode = S_IFCHR | S_IRUSR | S_IWUSR};
        if (is_local && OPERATIONS_OF(file->kind)->describe)
            OPERATIONS_OF(file->kind)->describe(file, status);
        return 0;
    }
    return query_statx(fd_to_handle(dirfd), path, flags, mask, status);
}

static struct timespec from_timestamp(struct statx_timestamp time)
{
    return (struct timespec){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

long rm_sys_newfstatat(int dirfd, const char *path, struct stat *status, int flags)
{
    struct statx full;
    long result = rm_sys_statx(dirfd, path, flags | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, &full);

    if (result < 0)
        return result;
    *status = (struct stat){
        .st_dev = makedev(full.stx_dev_major, full.stx_dev_minor),
        .st_rdev = makedev(full.stx_rdev_major, full.stx_rdev_minor),
        .st_ino = full.stx_ino,
        .st_nlink = full.stx_nlink,
        .st_mode = full.stx_mode,
        .st_uid = full.stx_uid,
        .st_gid = full.stx_gid,
        .st_size = (off_t)full.stx_size,
        .st_blocks = (blkcnt_t)full.stx_blocks,
        .st_blksize = (blksize_t)full.stx_blksize,
        .st_atim = from_timestamp(full.stx_atime),
        .st_mtim = from_timestamp(full.stx_mtime),
        .st_ctim = from_timestamp(full.stx_ctime),
    };
    return 0;
}

long rm_sys_fstat(int fd, struct stat *status)
{
    return fd_lookup(fd) ? rm_sys_newfstatat(fd, "", status, AT_EMPTY_PATH) : -EBADF;
}

long rm_sys_fstatfs(int fd, struct statfs *status)
{
    ENTER_SYSCALL;
    return query_statfs(fd_to_handle(fd), status);
}

long rm_sys_statfs(const char *path, struct statfs *status)
{
    long fd = rm_sys_openat(AT_FDCWD, path, O_PATH, 0);

    if (fd < 0)
        return fd;
    long result = rm_sys_fstatfs((int)fd, status);

    rm_sys_close((int)fd);
    return result;
}

long rm_sys_faccessat2(int dirfd, const char *path, int mode, int flags)
{
    ENTER_SYSCALL;
    if (is_owned_device(path))
        return mode & X_OK ? -EACCES : 0;
    return PROXY_CALL(RM_CALL_FACCESSAT2, VALUE(fd_to_handle(dirfd)), path_argument(path),
                      VALUE(mode), VALUE(flags));
}

long rm_sys_faccessat(int dirfd, const char *path, int mode)
{
    return rm_sys_faccessat2(dirfd, path, mode, 0);
}

long rm_sys_fchmodat(int dirfd, const char *path, unsigned mode)
{
    ENTER_SYSCALL;
    return PROXY_CALL(RM_CALL_FCHMODAT, VALUE(fd_to_handle(dirfd)), path_argument(path),
                      VALUE(mode));
}

long rm_sys_fchmod(int fd, unsigned mode)
{
    return rm_sys_fchmodat(fd, NULL, mode);
}

long rm_sys_fchmodat2(int dirfd, const char *path, unsigned mode, int flags)
{
    struct stat status;
    long result = rm_sys_newfstatat(dirfd, path, &status, flags);

    if (result < 0)
        return result;
    return S_ISLNK(status.st_mode) ? -EOPNOTSUPP
                                   : rm_sys_fchmodat(dirfd, *path ? path : NULL, mode);
}

long rm_sys_fchownat(int dirfd, const char *path, unsigned user, unsigned group, int flags)
{
    ENTER_SYSCALL;
    return PROXY_CALL(RM_CALL_FCHOWNAT, VALUE(fd_to_handle(dirfd)), path_argument(path),
                      VALUE(user), VALUE(group), VALUE(flags));
}

long rm_sys_fchown(int fd, unsigned user, unsigned group)
{
    return rm_sys_fchownat(fd, "", user, group, AT_EMPTY_PATH);
}

long rm_sys_utimensat(int dirfd, const char *path, const struct timespec *times, int flags)
{
    ENTER_SYSCALL;
    return PROXY_CALL(RM_CALL_UTIMENSAT, VALUE(fd_to_handle(dirfd)), path_argument(path),
                      BYTES_IN(times, 2 * sizeof *times), VALUE(flags));
}
