/* Calls fail with the negative of one of these. The values are Linux's, as in a completion. */
#ifndef RINGMASTER_ABI_ERRORS_H
#define RINGMASTER_ABI_ERRORS_H

#define RM_EPERM         1
#define RM_ENOENT        2
#define RM_EINTR         4
#define RM_EIO           5
#define RM_EBADF         9
#define RM_ECHILD        10
#define RM_EAGAIN        11
#define RM_ENOMEM        12
#define RM_EACCES        13
#define RM_EFAULT        14
#define RM_EBUSY         16
#define RM_EEXIST        17
#define RM_ENODEV        19
#define RM_ENOTDIR       20
#define RM_EISDIR        21
#define RM_EINVAL        22
#define RM_EMFILE        24
#define RM_EFBIG         27
#define RM_ENOSPC        28
#define RM_EROFS         30
#define RM_EPIPE         32
#define RM_ERANGE        34
#define RM_EDEADLK       35
#define RM_ENAMETOOLONG  36
#define RM_ENOSYS        38
#define RM_ENOTEMPTY     39
#define RM_EPROTO        71
#define RM_EBADMSG       74
#define RM_ENOTSOCK      88
#define RM_EMSGSIZE      90
#define RM_EADDRINUSE    98
#define RM_EADDRNOTAVAIL 99
#define RM_ENETUNREACH   101
#define RM_ECONNABORTED  103
#define RM_ECONNRESET    104
#define RM_ENOBUFS       105
#define RM_ENOTCONN      107
#define RM_ETIMEDOUT     110
#define RM_ECONNREFUSED  111
#define RM_EHOSTUNREACH  113
#define RM_EINPROGRESS   115
#define RM_EDQUOT        122
#define RM_ECANCELED     125
#define RM_ERRNO_MAX     4095

#endif
