/*
 * What the proxy does itself, because io_uring has no opcode for it or can't limit it.
 *
 * The enclave writes a struct rm_call to the fixed file RM_CALL_FILE, with RM_SQE_SKIP_SUCCESS. The
 * proxy then posts the one completion, under `ticket`. Calls are served one at a time, in order.
 */
#ifndef RINGMASTER_ABI_CALLS_H
#define RINGMASTER_ABI_CALLS_H

#include <stdint.h>

#define RM_CALL_FILE      1
#define RM_CALL_ARGUMENTS 6

struct rm_call {
    uint64_t ticket;
    uint64_t number;
    uint64_t arguments[RM_CALL_ARGUMENTS];
};

/*
 * Arguments and result are those of Linux's call of the same name, unless a comment gives others.
 * Pointers are the proxy's addresses in shared memory. A refused call fails with EACCES.
 */
enum rm_call_number {
    RM_CALL_PIPE2 = 1,
    RM_CALL_SOCKET,
    RM_CALL_SOCKETPAIR,
    RM_CALL_GETSOCKNAME,
    RM_CALL_GETPEERNAME,
    RM_CALL_GETSOCKOPT,
    RM_CALL_SETSOCKOPT,

    RM_CALL_LSEEK, /* (fd, offset, whence, int64_t *position) -> 0 */
    RM_CALL_FCNTL, /* F_GETFL, F_SETFL, F_GETLK and F_SETLK */
    RM_CALL_FLOCK, /* always as with LOCK_NB */
    RM_CALL_IOCTL, /* TCGETS, TCSETS, TCSETSW, TCSETSF, TIOCGWINSZ and FIONREAD */
    RM_CALL_GETDENTS64,
    RM_CALL_READLINKAT,
    RM_CALL_FACCESSAT2,
    RM_CALL_FSTATFS,
    RM_CALL_SYNCFS,
    RM_CALL_MKFIFOAT, /* (folder, path, mode) */
    RM_CALL_FCHMODAT, /* (folder, path, mode); with no path, `folder` is the file */
    RM_CALL_FCHOWNAT,
    RM_CALL_UTIMENSAT,

    RM_CALL_GETCWD,
    RM_CALL_CHDIR,
    RM_CALL_FCHDIR,
    RM_CALL_UMASK,
    RM_CALL_UNAME,
    RM_CALL_GETUID,
    RM_CALL_GETGID,
    RM_CALL_GETGROUPS,
    RM_CALL_TIME, /* (struct timespec *calendar_time) */

    /* The program is over: closes all its files, the standard streams and their copies too. */
    RM_CALL_END,

    /*
     * (socket, struct sockaddr_un *) -> a new stream socket, with the options of the first. It is
     * connected to that path, or listens there. A server's full backlog gives EAGAIN.
     */
    RM_CALL_UNIX_CONNECT,
    RM_CALL_UNIX_LISTEN,
};

#endif
