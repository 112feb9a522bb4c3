/* Linux's constants and structures, for programs that have none of its headers. */
#ifndef RINGMASTER_LINUX_H
#define RINGMASTER_LINUX_H

#include <stddef.h>
#include <stdint.h>

#include <ringmaster/abi/ring.h>

/* Files. <ringmaster.h> has the commonest flags for opening. */

#define RM_O_EXCL  0200
#define RM_O_DSYNC 010000
#ifdef __aarch64__
#define RM_O_DIRECTORY 040000
#define RM_O_NOFOLLOW  0100000
#else
#define RM_O_DIRECTORY 0200000
#define RM_O_NOFOLLOW  0400000
#endif

#define RM_AT_SYMLINK_NOFOLLOW 0x100
#define RM_AT_REMOVEDIR        0x200
#define RM_AT_EMPTY_PATH       0x1000
#define RM_RENAME_NOREPLACE    1
#define RM_FSYNC_DATASYNC      1

#define RM_PATH_MAX 4096

#define RM_S_IFMT   0170000
#define RM_S_IFIFO  0010000
#define RM_S_IFDIR  0040000
#define RM_S_IFREG  0100000
#define RM_S_IFLNK  0120000
#define RM_S_IFSOCK 0140000

#define RM_STATX_BASIC_STATS 0x7ff
#define RM_STATX_BTIME       0x800

struct rm_timestamp {
    int64_t tv_sec;
    uint32_t tv_nsec, reserved;
};

struct rm_statx {
    uint32_t stx_mask, stx_blksize;
    uint64_t stx_attributes;
    uint32_t stx_nlink, stx_uid, stx_gid;
    uint16_t stx_mode, padding;
    uint64_t stx_ino, stx_size, stx_blocks, stx_attributes_mask;
    struct rm_timestamp stx_atime, stx_btime, stx_ctime, stx_mtime;
    uint32_t stx_rdev_major, stx_rdev_minor, stx_dev_major, stx_dev_minor;
    uint64_t reserved[14];
};

struct rm_iovec {
    void *iov_base;
    size_t iov_len;
};

#define RM_POLLIN    0x1
#define RM_POLLOUT   0x4
#define RM_POLLERR   0x8
#define RM_POLLHUP   0x10
#define RM_POLLNVAL  0x20
#define RM_POLLRDHUP 0x2000

/* Sockets */

#define RM_AF_UNIX  1
#define RM_AF_INET  2
#define RM_AF_INET6 10

#define RM_SOCK_STREAM 1
#define RM_SOCK_DGRAM  2

#define RM_SOL_SOCKET   1
#define RM_SO_REUSEADDR 2
#define RM_SO_TYPE      3
#define RM_SO_ERROR     4
#define RM_SO_BROADCAST 6
#define RM_SO_SNDBUF    7
#define RM_SO_RCVBUF    8
#define RM_SO_KEEPALIVE 9
#define RM_IPPROTO_TCP  6
#define RM_TCP_NODELAY  1

#define RM_MSG_PEEK     0x2
#define RM_MSG_TRUNC    0x20 /* only ever a result, in struct rm_msghdr */
#define RM_MSG_DONTWAIT 0x40
#define RM_MSG_WAITALL  0x100
#define RM_MSG_MORE     0x8000

#define RM_SHUT_RD   0
#define RM_SHUT_WR   1
#define RM_SHUT_RDWR 2

/* Ports are in network order. */
struct rm_sockaddr_in {
    uint16_t family, port;
    uint8_t host[4], zeros[8];
};

struct rm_sockaddr_in6 {
    uint16_t family, port;
    uint32_t flow;
    uint8_t host[16];
    uint32_t scope;
};

struct rm_sockaddr_un {
    uint16_t family;
    char path[110]; /* two more than Linux takes, so that one which it gives always ends */
};

struct rm_address {
    uint32_t size; /* of the part of the union that counts */
    union {
        uint16_t family;
        struct rm_sockaddr_in ipv4;
        struct rm_sockaddr_in6 ipv6;
        struct rm_sockaddr_un local;
    };
};

/* Converts in either direction. */
static inline uint16_t rm_network_order(uint16_t port)
{
    return __builtin_bswap16(port);
}

static inline struct rm_address rm_ipv4(uint8_t a, uint8_t b, uint8_t c, uint8_t d, uint16_t port)
{
    const struct rm_sockaddr_in ipv4 = {RM_AF_INET, rm_network_order(port), {a, b, c, d}, {0}};
    struct rm_address address;

    __builtin_memset(&address, 0, sizeof address);
    address.size = sizeof ipv4;
    address.ipv4 = ipv4;
    return address;
}

/* There are no control messages. */
struct rm_msghdr {
    struct rm_address *address; /* or NULL */
    const struct rm_iovec *iov;
    size_t iov_count;
    int flags; /* of a message that was received */
};

#endif
