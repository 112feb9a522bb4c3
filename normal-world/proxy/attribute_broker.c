#include "attribute_broker.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

/* These are the indices of each call's flags among its arguments. */
#define FLAGS_OF_FCHOWNAT  4
#define FLAGS_OF_UTIMENSAT 3

static int32_t send_request(int channel, const struct rm_call *call, int file)
{
    void *times = call->number == RM_CALL_UTIMENSAT ? (void *)(uintptr_t)call->arguments[2] : NULL;

    return broker_ask(channel, call, file, times, sizeof(struct timespec[2]));
}

static uint64_t flags_of(const struct rm_call *call)
{
    if (call->number == RM_CALL_FCHMODAT)
        return 0;
    return call
        ->arguments[call->number == RM_CALL_FCHOWNAT ? FLAGS_OF_FCHOWNAT : FLAGS_OF_UTIMENSAT];
}

int32_t attribute_broker_request(int channel, const struct rm_call *call)
{
    int dirfd = (int)call->arguments[0];
    const char *path = (const char *)(uintptr_t)call->arguments[1];
    uint64_t flags = flags_of(call);

    if (flags & ~(uint64_t)(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    if (!path)
        return send_request(channel, call, dirfd);
    int file = openat(dirfd, path, O_PATH | (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0));

    /* The path is read only now that Linux has found it readable. */
    if (file < 0 && errno == ENOENT && (flags & AT_EMPTY_PATH) && !*path) {
        if (dirfd != AT_FDCWD)
            return send_request(channel, call, dirfd);
        file = open(".", O_PATH);
    }
    if (file < 0)
        return -errno;
    int32_t result = send_request(channel, call, file);

    close(file);
    return result;
}

struct location {
    char link[32], path[PATH_MAX];
};

static bool resolve_path(int file, struct location *location)
{
    (void)snprintf(location->link, sizeof location->link, "/proc/self/fd/%d", file);

    ssize_t length = readlink(location->link, location->path, sizeof location->path);

    if (length <= 0 || length == sizeof location->path)
        return false;
    location->path[length] = '\0';
    return true;
}

static bool is_writable(const struct grants *grants, const char *path)
{
    struct location granted;

    for (size_t i = 0; i < grants->count; i++)
        if (grants->list[i].is_writable && resolve_path(grants->list[i].file, &granted) &&
            path_is_in(path, granted.path))
            return true;
    return false;
}

/* A stream in the real /tmp has a name that seems to be in the private one. */
static bool path_names_file(const struct stat *status, const char *path)
{
    struct stat named;

    return !status->st_nlink || (lstat(path, &named) == 0 && named.st_dev == status->st_dev &&
                                 named.st_ino == status->st_ino);
}

int32_t attribute_broker_serve(const struct grants *grants, const struct broker_request *request,
                               int file)
{
    const uint64_t *args = request->call.arguments;
    struct location location;
    struct stat status;
    int result;

    if (fstat(file, &status) != 0 || !resolve_path(file, &location) ||
        !is_writable(grants, location.path) || !path_names_file(&status, location.path))
        return -EACCES;
    if (request->call.number == RM_CALL_FCHOWNAT)
        result = fchownat(file, "", (uid_t)args[2], (gid_t)args[3], AT_EMPTY_PATH);
    else if (request->call.number == RM_CALL_UTIMENSAT)
        result = utimensat(file, "", args[2] ? request->times : NULL, AT_EMPTY_PATH);
    else if ((args[2] & (S_ISUID | S_ISGID)) && !S_ISDIR(status.st_mode))
        return -EACCES;
    else
        result = chmod(location.link, (mode_t)args[2]);
    return result ? -errno : 0;
}
