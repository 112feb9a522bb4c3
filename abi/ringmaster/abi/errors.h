/* Calls fail with the negative of one of these. The values are Linux's, as in a completion. */
#ifndef RINGMASTER_ABI_ERRORS_H
#define RINGMASTER_ABI_ERRORS_H

#define RM_EPERM       1
#define RM_ENOENT      2
#define RM_EINTR       4
#define RM_EIO         5
#define RM_EBADF       9
#define RM_ECHILD      10
#define RM_EAGAIN      11
#define RM_ENOMEM      12
#define RM_EACCES      13
#define RM_EFAULT      14
#define RM_EBUSY       16
#define RM_EEXIST      17
#define RM_ENODEV      19
#define RM_EINVAL      22
#define RM_ENOSPC      28
#define RM_ERANGE      34
#define RM_EDEADLK     35
#define RM_ENOSYS      38
#define RM_EPROTO      71
#define RM_EBADMSG     74
#define RM_EMSGSIZE    90
#define RM_ETIMEDOUT   110
#define RM_EINPROGRESS 115
#define RM_EDQUOT      122

#endif
