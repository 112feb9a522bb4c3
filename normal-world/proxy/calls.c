#include "calls.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* No call here is number 0, on any architecture. */
static const short passthrough[RM_CALL_END] = {
    [RM_CALL_PIPE2] = SYS_pipe2,
    [RM_CALL_SOCKET] = SYS_socket,
    [RM_CALL_SOCKETPAIR] = SYS_socketpair,
    [RM_CALL_GETSOCKNAME] = SYS_getsockname,
    [RM_CALL_GETPEERNAME] = SYS_getpeername,
    [RM_CALL_GETSOCKOPT] = SYS_getsockopt,
    [RM_CALL_SETSOCKOPT] = SYS_setsockopt,
    [RM_CALL_GETDENTS64] = SYS_getdents64,
    [RM_CALL_READLINKAT] = SYS_readlinkat,
    [RM_CALL_FSTATFS] = SYS_fstatfs,
    [RM_CALL_SYNCFS] = SYS_syncfs,
    [RM_CALL_FCHOWNAT] = SYS_fchownat,
    [RM_CALL_UTIMENSAT] = SYS_utimensat,
    [RM_CALL_GETCWD] = SYS_getcwd,
    [RM_CALL_CHDIR] = SYS_chdir,
    [RM_CALL_FCHDIR] = SYS_fchdir,
    [RM_CALL_UMASK] = SYS_umask,
    [RM_CALL_UNAME] = SYS_uname,
    [RM_CALL_GETUID] = SYS_getuid,
    [RM_CALL_GETGID] = SYS_getgid,
    [RM_CALL_GETGROUPS] = SYS_getgroups,
};

bool (*call_sandbox_allows)(int dirfd, const char *path, int modes, int flags);

static long fail(int error)
{
    errno = error;
    return -1;
}

static long seek(const uint64_t *args)
{
    int64_t *position = (int64_t *)(uintptr_t)args[3];

    if (!position)
        return fail(EFAULT);
    off_t reached = lseek((int)args[0], (off_t)args[1], (int)args[2]);

    if (reached == -1)
        return -1;
    *position = reached;
    return 0;
}

static long check_access(const uint64_t *args)
{
    int dirfd = (int)args[0], modes = (int)args[2], flags = (int)args[3];
    const char *path = (const char *)(uintptr_t)args[1];

    /* The path is read only once Linux has found it readable. */
    if (syscall(SYS_faccessat2, dirfd, path, modes, flags) != 0)
        return -1;
    if (call_sandbox_allows && !call_sandbox_allows(dirfd, path ? path : "", modes, flags))
        return fail(EACCES);
    return 0;
}

static long control_file(const uint64_t *args)
{
    switch (args[1]) {
    case F_GETFL:
    case F_SETFL:
    case F_GETLK:
    case F_SETLK:
        return syscall(SYS_fcntl, args[0], args[1], args[2]);
    default:
        return fail(EACCES);
    }
}

static long control_device(const uint64_t *args)
{
    switch (args[1]) {
    case TCGETS:
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
    case TIOCGWINSZ:
    case FIONREAD:
        return syscall(SYS_ioctl, args[0], args[1], args[2]);
    default:
        return fail(EACCES);
    }
}

static void copy_options(int model, int copy)
{
    static const int names[] = {SO_SNDBUF, SO_RCVBUF, SO_REUSEADDR, SO_KEEPALIVE};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        int value;

        if (getsockopt(model, SOL_SOCKET, names[i], &value, &(socklen_t){sizeof value}) != 0)
            continue;
        /* Linux doubles a buffer's size when it is set. */
        value /= names[i] == SO_SNDBUF || names[i] == SO_RCVBUF ? 2 : 1;
        setsockopt(copy, SOL_SOCKET, names[i], &value, sizeof value);
    }
}

int call_open_unix_socket(int model, const struct sockaddr_un *address, bool listens)
{
    /* A connect that waited would hold up every other call. */
    int made = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
    const struct sockaddr *any = (const struct sockaddr *)address;

    if (made < 0)
        return -1;
    copy_options(model, made);

    bool is_ready = listens ? bind(made, any, sizeof *address) == 0 && listen(made, SOMAXCONN) == 0
                            : connect(made, any, sizeof *address) == 0;

    if (is_ready && fcntl(made, F_SETFL, 0) == 0)
        return made;
    int error = errno;

    close(made);
    return (int)fail(error);
}

static long perform(uint64_t number, const uint64_t *args)
{
    switch (number) {
    case RM_CALL_LSEEK:
        return seek(args);
    case RM_CALL_FACCESSAT2:
        return check_access(args);
    case RM_CALL_FCNTL:
        return control_file(args);
    case RM_CALL_FLOCK:
        return syscall(SYS_flock, args[0], args[1] | LOCK_NB);
    case RM_CALL_IOCTL:
        return control_device(args);
    case RM_CALL_MKFIFOAT:
        return syscall(SYS_mknodat, args[0], args[1], (args[2] & ALLPERMS) | S_IFIFO, 0L);
    case RM_CALL_FCHMODAT:
        return args[1] ? syscall(SYS_fchmodat, args[0], args[1], args[2])
                       : syscall(SYS_fchmod, args[0], args[2]);
    case RM_CALL_TIME:
        return syscall(SYS_clock_gettime, (long)CLOCK_REALTIME, args[0]);
    case RM_CALL_UNIX_CONNECT:
    case RM_CALL_UNIX_LISTEN:
        return call_open_unix_socket((int)args[0], (const void *)(uintptr_t)args[1],
                                     number == RM_CALL_UNIX_LISTEN);
    case RM_CALL_END:
        return 0;
    default:
        if (number >= RM_CALL_END || !passthrough[number])
            return fail(ENOSYS);
        return syscall(passthrough[number], args[0], args[1], args[2], args[3], args[4], args[5]);
    }
}

int32_t call_perform(const struct rm_call *call)
{
    long result = perform(call->number, call->arguments);

    return result == -1 ? -errno : (int32_t)result;
}
