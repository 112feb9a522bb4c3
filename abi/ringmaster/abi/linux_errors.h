/* The errors that only Linux gives, in a completion. */
#ifndef RINGMASTER_ABI_LINUX_ERRORS_H
#define RINGMASTER_ABI_LINUX_ERRORS_H

#include <ringmaster/abi/errors.h>

#define RM_ENOTDIR       20
#define RM_EISDIR        21
#define RM_EMFILE        24
#define RM_EFBIG         27
#define RM_EROFS         30
#define RM_EPIPE         32
#define RM_ENAMETOOLONG  36
#define RM_ENOTEMPTY     39
#define RM_ENOTSOCK      88
#define RM_EADDRINUSE    98
#define RM_EADDRNOTAVAIL 99
#define RM_ENETUNREACH   101
#define RM_ECONNABORTED  103
#define RM_ECONNRESET    104
#define RM_ENOBUFS       105
#define RM_ENOTCONN      107
#define RM_ECONNREFUSED  111
#define RM_EHOSTUNREACH  113
#define RM_ECANCELED     125
#define RM_ERRNO_MAX     4095

#endif
