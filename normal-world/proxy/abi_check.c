/* Fails the build if what enclaves believe about Linux is not what its headers say. */
#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <stddef.h>

#include <ringmaster/abi/errors.h>
#include <ringmaster/abi/ring.h>

#define SAME(ours, theirs) _Static_assert((ours) == (theirs), #ours " differs from " #theirs)
#define SAME_FIELD(entry, ours, theirs)                                                            \
    SAME(offsetof(struct rm_##entry, ours), offsetof(struct io_uring_##entry, theirs))

SAME(sizeof(struct rm_sqe), sizeof(struct io_uring_sqe));
SAME_FIELD(sqe, flags, flags);
SAME_FIELD(sqe, fd, fd);
SAME_FIELD(sqe, off, off);
SAME_FIELD(sqe, off, cmd_op);
SAME_FIELD(sqe, addr, addr);
SAME_FIELD(sqe, len, len);
SAME_FIELD(sqe, op_flags, open_flags);
SAME_FIELD(sqe, user_data, user_data);

SAME(sizeof(struct rm_cqe), sizeof(struct io_uring_cqe));
SAME_FIELD(cqe, user_data, user_data);
SAME_FIELD(cqe, res, res);

SAME(RM_OP_OPENAT, IORING_OP_OPENAT);
SAME(RM_OP_CLOSE, IORING_OP_CLOSE);
SAME(RM_OP_READ, IORING_OP_READ);
SAME(RM_OP_WRITE, IORING_OP_WRITE);
SAME(RM_OP_URING_CMD, IORING_OP_URING_CMD);
SAME(RM_SQE_FIXED_FILE, IOSQE_FIXED_FILE);
SAME(RM_SQ_NEED_WAKEUP, IORING_SQ_NEED_WAKEUP);
SAME(RM_AT_FDCWD, AT_FDCWD);

SAME(RM_ENOENT, ENOENT);
SAME(RM_EINTR, EINTR);
SAME(RM_EBADF, EBADF);
SAME(RM_EAGAIN, EAGAIN);
SAME(RM_ENOMEM, ENOMEM);
SAME(RM_EFAULT, EFAULT);
SAME(RM_EBUSY, EBUSY);
SAME(RM_EEXIST, EEXIST);
SAME(RM_ENODEV, ENODEV);
SAME(RM_EINVAL, EINVAL);
SAME(RM_ENOSPC, ENOSPC);
SAME(RM_ENOSYS, ENOSYS);
SAME(RM_EPROTO, EPROTO);
SAME(RM_EMSGSIZE, EMSGSIZE);
SAME(RM_ECHILD, ECHILD);
SAME(RM_EBADMSG, EBADMSG);
SAME(RM_ECONNRESET, ECONNRESET);
SAME(RM_EINPROGRESS, EINPROGRESS);
SAME(RM_ECANCELED, ECANCELED);
SAME(RM_EDQUOT, EDQUOT);
