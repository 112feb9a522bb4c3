#include "unix_socket.h"

#include <sys/un.h>

#include "../core/read_queue.h"
#include "rpc.h"

static bool is_unused(const struct file *file)
{
    return file->is_unconnected && !file->is_bound_to_path;
}

static long replace_socket(struct file *file, enum rm_call_number call, const void *address,
                           socklen_t size)
{
    struct sockaddr_un whole = {0};

    if (size <= sizeof whole.sun_family || size > sizeof whole)
        return -EINVAL;
    memcpy(&whole, address, size);
    if (whole.sun_family != AF_UNIX || !is_unused(file))
        return -EINVAL;
    long handle = RPC(.call = call, .max_result = INT32_MAX, .new_files = NEW_FILE_AS_RESULT,
                      ARGUMENTS(VALUE(file->handle), IN(&whole)));

    if (handle < 0)
        return handle;
    /* Another thread may have been quicker. */
    if (!is_unused(file)) {
        close_handle((int)handle);
        return -EINVAL;
    }
    read_queue_clear(file);
    close_handle(file->handle);
    file->handle = (int)handle;
    return 0;
}

/* As on Linux, it is never left in progress. It waits only while the server's backlog is full. */
long unix_connect(struct file *file, const void *address, socklen_t size)
{
    struct syscall_frame *frame = current_syscall;
    long status;

    frame->timeout = file->send_timeout;
    while ((status = replace_socket(file, RM_CALL_UNIX_CONNECT, address, size)) == -EAGAIN &&
           !(file->flags & O_NONBLOCK) && (status = pause_before_retry()) == 0) {
    }
    file->is_unconnected &= status < 0;
    file_notify(file, POLLOUT);
    return status;
}

long unix_bind(struct file *file, const void *address, socklen_t size)
{
    long status = replace_socket(file, RM_CALL_UNIX_LISTEN, address, size);

    file->is_bound_to_path |= status == 0;
    return status;
}
