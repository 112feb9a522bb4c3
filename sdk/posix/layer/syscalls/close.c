/* These calls close a descriptor, which may have to wait for the file's pending writes. */
#include "../call/wait.h"
#include "../core/write_queue.h"
#include "../io/alloc.h"
#include "../io/descriptor.h"

/* This waits for the result, since some file systems report a failed write only at close. */
static int close_and_wait(struct file *file)
{
    struct rm_dispatch what = {.sqe = {.opcode = RM_OP_CLOSE, .fd = file->handle}};
    int status = request_alloc(0, 0, NULL, &current_syscall->request);
    struct request *request = current_syscall->request;

    while (status == 0) {
        if (file_is_stale(file))
            return -EIO;
        if ((status = request_submit(request, &what)) != -RM_EAGAIN)
            break;
        status = wait_step();
    }
    if (status < 0)
        return status;
    /* The close must not be cancelled if this call times out. */
    file->handle = -1;
    request->runs_to_completion = true;
    status = AWAIT(!request->is_in_flight);
    return status < 0 ? status : request->result;
}

/* Whoever sees the end of a stream, or gets a lock, must find all that was written before. */
static bool can_close(const struct file *file, uint64_t mark)
{
    bool is_nonblocking = file->flags & O_NONBLOCK && file->kind != KIND_REGULAR;
    bool is_observable = file_allows(file, O_WRONLY) || file->has_been_locked;

    if (is_nonblocking || file_is_local(file))
        return true;
    /* Only the thread that has written to a stream waits for it. */
    bool is_left_to_drain = file_is_socket(file) || (has_threads() && file->kind != KIND_REGULAR);

    return (is_left_to_drain || !file->pending_writes) &&
           (!is_observable || ordered_writes_are_done(mark));
}

long rm_sys_close(int fd)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (!file)
        return -EBADF;
    fd_remove(fd);
    if (file->descriptors)
        return 0;
    uint64_t mark = latest_write;
    int status = AWAIT(can_close(file, mark));

    if (status == 0 && !file_is_socket(file))
        status = file_take_error(file);
    if (status == 0 && file->kind == KIND_REGULAR && file->has_been_written && file->refcount == 1)
        status = close_and_wait(file);
    return status;
}

long rm_sys_dup3(int fd, int copy, int flags)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (!file || (unsigned)copy >= fd_limit.rlim_cur)
        return -EBADF;
    if (fd == copy || flags & ~O_CLOEXEC)
        return -EINVAL;
    uint64_t mark = latest_write;
    int status = AWAIT(!fd_lookup(copy) || fd_lookup(copy)->descriptors > 1 ||
                       can_close(fd_lookup(copy), mark));

    /* A signal handler or a thread may have closed it meanwhile. */
    if (status < 0 || !file->descriptors)
        return status < 0 ? status : -EBADF;
    if (fd_lookup(copy))
        fd_remove(copy);
    return fd_assign(copy, file, flags);
}
