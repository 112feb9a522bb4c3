/* Compiles only if the structures of <ringmaster/linux.h> are laid out as Linux's are. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <ringmaster/io.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <linux/io_uring.h>
#include <linux/limits.h>

#define FSYNC_DATASYNC IORING_FSYNC_DATASYNC

#define SAME(ours, theirs) _Static_assert((ours) == (theirs), #ours)
#define SAME_FIELD(type, ours, theirs)                                                             \
    SAME(offsetof(struct rm_##type, ours), offsetof(struct type, theirs))

SAME(sizeof(struct rm_statx), sizeof(struct statx));
SAME_FIELD(statx, stx_nlink, stx_nlink);
SAME_FIELD(statx, stx_mode, stx_mode);
SAME_FIELD(statx, stx_size, stx_size);
SAME_FIELD(statx, stx_btime, stx_btime);
SAME_FIELD(statx, stx_mtime, stx_mtime);
SAME_FIELD(statx, stx_dev_minor, stx_dev_minor);

SAME(sizeof(struct rm_sockaddr_in), sizeof(struct sockaddr_in));
SAME_FIELD(sockaddr_in, host, sin_addr);
SAME(sizeof(struct rm_sockaddr_in6), sizeof(struct sockaddr_in6));
SAME_FIELD(sockaddr_in6, host, sin6_addr);
SAME_FIELD(sockaddr_in6, scope, sin6_scope_id);
SAME_FIELD(sockaddr_un, path, sun_path);
