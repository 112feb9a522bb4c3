/* These calls open a file, and control its flags and its locks. */
#include <sys/file.h>

#include "../core/write_queue.h"
#include "../io/descriptor.h"
#include "../io/device.h"
#include "../io/mapping.h"
#include "../io/read.h"
#include "../io/rpc.h"
#include "../io/stat.h"

#define SETFL_FLAGS (O_APPEND | O_NONBLOCK)

static long open_in_linux(int dirfd, const char *path, int flags, unsigned mode, uint8_t how)
{
    return RPC(.sqe = {RM_OP_OPENAT, how, .fd = fd_to_handle(dirfd), .len = mode,
                       .op_flags = (uint32_t)flags},
               .max_result = INT32_MAX, .new_files = NEW_FILE_AS_RESULT,
               ARGUMENTS(path_argument(path)));
}

/* Linux's side always blocks: that is how a request stays in flight until it can be served. */
static long set_flags_in_linux(const struct file *file, int flags)
{
    return PROXY_CALL(RM_CALL_FCNTL, VALUE(file->handle), VALUE(F_SETFL),
                      VALUE(flags & ~O_NONBLOCK));
}

/* The file is classified now, because non-blocking calls can't wait for a statx. */
static void prepare_nonblocking(int fd)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (file_classify(file) == 0 && file->kind != KIND_REGULAR)
        set_flags_in_linux(file, file->flags);
}

long rm_sys_openat(int dirfd, const char *path, int flags, unsigned mode)
{
    ENTER_SYSCALL;
    long handle = path ? device_open(path, flags) : -EFAULT;

    if (handle != -ENOENT)
        return handle;
    if (!fd_is_available())
        return -EMFILE;
    mappings_enable();
    if (flags & O_TRUNC)
        invalidate_readahead(NULL);
    handle = open_in_linux(dirfd, path, flags, mode, 0);
    /* Only in a worker does io_uring wait for a FIFO's reader. */
    if (handle == -ENXIO && !(flags & O_NONBLOCK))
        handle = open_in_linux(dirfd, path, flags, mode, RM_SQE_IN_A_WORKER);
    if (handle < 0)
        return handle;
    bool is_directory = (flags & O_TMPFILE) == O_DIRECTORY;
    int fd = fd_install((int)handle, is_directory ? KIND_DEVICE : KIND_UNKNOWN, flags);

    if (fd >= 0 && flags & O_NONBLOCK && !is_directory)
        prepare_nonblocking(fd);
    return fd;
}

long rm_sys_pipe2(int ends[2], int flags)
{
    ENTER_SYSCALL;
    int handles[2];

    if (flags & ~(O_NONBLOCK | O_CLOEXEC))
        return -EINVAL;
    long status = RPC(.call = RM_CALL_PIPE2, .new_files = NEW_FILES_AFTER_CALL,
                      ARGUMENTS(OUT(&handles), VALUE(0)));

    if (status == 0)
        status = fd_install_pair(handles, KIND_PIPE, (int[]){flags, flags | O_WRONLY}, ends);
    return status;
}

static long set_flags(struct file *file, int wanted)
{
    int flags = (file->flags & ~SETFL_FLAGS) | (wanted & SETFL_FLAGS);
    long status = 0;

    /* A standard stream can be made non-blocking before Linux has booted, and always appends. */
    if (!file->proxy)
        flags |= file->flags & O_APPEND;
    else if (flags & O_NONBLOCK)
        status = file_classify(file);
    if (status == 0 && (flags ^ file->flags) & O_APPEND && !file_is_local(file))
        status = set_flags_in_linux(file, flags);
    if (status == 0)
        file->flags = flags;
    return status;
}

static long take_lock(const struct rpc *attempt, bool waits)
{
    long status;

    if (current_syscall->file)
        current_syscall->file->has_been_locked = true;
    while ((status = rpc_call(attempt)) == -EAGAIN && waits &&
           (status = pause_before_retry()) == 0) {
    }
    /* The lock's previous holder may have written to the file. */
    invalidate_readahead(NULL);
    return status;
}

static long control_lock(struct file *file, int command, struct flock *lock)
{
    struct flock absolute = *lock;

    /* Linux doesn't know a regular file's position, because the layer keeps it. */
    if (lock->l_whence == SEEK_CUR) {
        absolute.l_whence = SEEK_SET;
        if (__builtin_add_overflow(lock->l_start, (off_t)file->position, &absolute.l_start))
            return -EOVERFLOW;
    }
    if (command != F_GETLK)
        return take_lock(
            &(struct rpc){.call = RM_CALL_FCNTL,
                          ARGUMENTS(VALUE(file->handle), VALUE(F_SETLK), IN(&absolute))},
            command == F_SETLKW);
    long status = PROXY_CALL(RM_CALL_FCNTL, VALUE(file->handle), VALUE(F_GETLK), IN_OUT(&absolute));

    if (status == 0 && absolute.l_type == F_UNLCK)
        lock->l_type = F_UNLCK;
    else if (status == 0)
        *lock = absolute;
    return status;
}

long rm_sys_fcntl(int fd, int command, long argument)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (!file)
        return -EBADF;
    switch (command) {
    case F_GETFD:
    case F_SETFD:
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return fd_control(fd, command, argument);
    case F_GETFL:
        return file->flags;
    case F_SETFL:
        return set_flags(file, (int)argument);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
        return file_is_local(file) ? -EINVAL : control_lock(file, command, (void *)argument);
    default:
        return -EINVAL;
    }
}

long rm_sys_dup(int fd)
{
    return rm_sys_fcntl(fd, F_DUPFD, 0);
}

long rm_sys_flock(int fd, int operation)
{
    ENTER_SYSCALL;
    const struct file *file = fd_get(fd);

    /* Serial libraries lock their port, for which no other process can compete. */
    if (file && file->kind == KIND_OWNED_DEVICE)
        return 0;
    return take_lock(
        &(struct rpc){.call = RM_CALL_FLOCK, ARGUMENTS(VALUE(fd_to_handle(fd)), VALUE(operation))},
        !(operation & LOCK_NB));
}
