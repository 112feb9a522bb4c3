#include "descriptor.h"

#include "../core/read_queue.h"
#include "../core/write_queue.h"
#include "local.h"

const struct local_operations *local_operations[KINDS - KIND_OWNED_DEVICE];

struct rlimit fd_limit = {MAX_FDS, MAX_FDS};

static struct file *descriptors[MAX_FDS] = {&files[0], &files[1], &files[2]};
static bool closes_on_exec[MAX_FDS];

ALWAYS_INLINE struct file *fd_lookup(int fd)
{
    return (unsigned)fd < MAX_FDS ? descriptors[fd] : NULL;
}

struct file *fd_get(int fd)
{
    struct file *file = fd_lookup(fd);

    if (file && !current_syscall->file) {
        file->refcount++;
        current_syscall->file = file;
    }
    return file;
}

int fd_to_handle(int fd)
{
    const struct file *file = fd_get(fd);

    if (fd == AT_FDCWD)
        return fd;
    return file && !file_is_local(file) && !file_is_stale(file) ? file->handle : -1;
}

int fd_assign(int fd, struct file *file, int flags)
{
    descriptors[fd] = file;
    closes_on_exec[fd] = flags & O_CLOEXEC;
    file->descriptors++;
    file->refcount++;
    return fd;
}

static int lowest_free(long fd)
{
    while ((rlim_t)fd < fd_limit.rlim_cur && descriptors[fd])
        fd++;
    return (rlim_t)fd < fd_limit.rlim_cur ? (int)fd : -EMFILE;
}

bool fd_is_available(void)
{
    return lowest_free(0) >= 0;
}

int fd_install(int handle, enum kind kind, int flags)
{
    int fd = lowest_free(0);
    struct file *file = fd < 0 ? NULL : file_create(handle, kind, flags);

    if (file)
        return fd_assign(fd, file, flags);
    if (kind < KIND_OWNED_DEVICE)
        close_handle(handle);
    return -EMFILE;
}

/* Pending writes hold references, so the file may stay open in Linux after this. */
void fd_remove(int fd)
{
    struct file *file = descriptors[fd];

    descriptors[fd] = NULL;
    if (--file->descriptors == 0) {
        struct file *other = file_peer(file);

        if (other)
            other->is_peer_closed = true;
        file_notify(file, POLLNVAL);
        read_queue_clear(file);
        cancel_writes_on_close(file);
        if (file_is_local(file) && OPERATIONS_OF(file->kind)->close)
            OPERATIONS_OF(file->kind)->close(file);
    }
    file_put(file);
}

int fd_install_pair(const int handles[2], enum kind kind, const int flags[2], int ends[2])
{
    static uint64_t pairs;

    if (handles[0] < 0 || handles[1] < 0)
        return -EPROTO;
    int first = fd_install(handles[0], kind, flags[0]);
    int second = fd_install(handles[1], kind, flags[1]);

    if (second < 0) {
        if (first >= 0)
            fd_remove(first);
        return second;
    }
    /* A shared inode number on device 0, which Linux never uses, marks the two as a pair. */
    descriptors[first]->inode = descriptors[second]->inode = ++pairs;
    ends[0] = first;
    ends[1] = second;
    return 0;
}

long fd_control(int fd, int command, long argument)
{
    if (command == F_GETFD)
        return closes_on_exec[fd];
    if (command == F_SETFD) {
        closes_on_exec[fd] = argument & FD_CLOEXEC;
        return 0;
    }
    if ((unsigned)argument >= fd_limit.rlim_cur)
        return -EINVAL;
    int copy = lowest_free((int)argument);

    return copy < 0 ? copy : fd_assign(copy, descriptors[fd], command == F_DUPFD ? 0 : O_CLOEXEC);
}
