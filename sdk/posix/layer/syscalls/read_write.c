/* These calls read, write, seek, sync and resize a file. */
#include <unistd.h>

#include "../core/signal_state.h"
#include "../io/descriptor.h"
#include "../io/local.h"
#include "../io/read.h"
#include "../io/rpc.h"
#include "../io/stat.h"
#include "../io/turn.h"
#include "../io/write.h"

#define FSYNC_DATA_ONLY 1

static int prepare_to_seek(struct file *file)
{
    int status = file_classify(file);

    if (status < 0)
        return status;
    return file->kind == KIND_REGULAR || file->kind == KIND_DEVICE ? 0 : -ESPIPE;
}

static long seek_in_linux(const struct file *file, off_t offset, int whence)
{
    int64_t position;
    long status = PROXY_CALL(RM_CALL_LSEEK, VALUE(file->handle), VALUE(offset), VALUE(whence),
                             OUT(&position));

    if (status < 0)
        return status;
    return position < 0 ? -EPROTO : position;
}

static int find_position(struct file *file)
{
    if (!file->is_position_unknown)
        return 0;
    long position = seek_in_linux(file, 0, SEEK_CUR);

    if (position < 0)
        return (int)position;
    file->position = (uint64_t)position;
    file->is_position_unknown = false;
    return 0;
}

struct transfer {
    struct cursor cursor;
    uint64_t offset;
    int access;
};

/* A task must not wait for Linux, nor for a thread that does, so it has rm_print's queue. */
static long print_without_waiting(struct cursor *from)
{
    int status = 0;

    while (status >= 0 && from->left) {
        struct iovec segment = cursor_segment(from);

        if ((status = rm_print(segment.iov_base, smaller(segment.iov_len, RM_PRINT_CAPACITY))) > 0)
            cursor_advance(from, (size_t)status);
    }
    return cursor_result(from, status);
}

static inline long move_bytes(struct file *file, void *context)
{
    struct transfer *what = context;
    bool reads = what->access == O_RDONLY, is_nonblocking = current_syscall->is_nonblocking;
    int status = 0;

    /* These may have to ask Linux, which O_NONBLOCK doesn't prevent. */
    current_syscall->is_nonblocking = false;
    if (what->offset != AT_POSITION)
        status = prepare_to_seek(file);
    else if (reads || !(file->flags & O_APPEND))
        status = find_position(file);
    current_syscall->is_nonblocking = is_nonblocking;
    bool is_message = file->kind == KIND_DATAGRAM_SOCKET || file->kind == KIND_OWN_SOCKET;

    if (status < 0 || (!what->cursor.left && !is_message))
        return status;
    if (reads)
        return file_read(file, &what->cursor, what->offset, 0);
    return signals_on_broken_pipe(file_write(file, &what->cursor, what->offset));
}

static inline long transfer(int fd, const struct iovec *parts, int count, uint64_t offset,
                            int access)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);
    struct transfer what = {.offset = offset, .access = access};

    if (!file || !file_allows(file, access))
        return -EBADF;
    if (cursor_start(&what.cursor, parts, count) < 0 ||
        (offset != AT_POSITION && offset > INT64_MAX - what.cursor.left))
        return -EINVAL;
    if (access == O_WRONLY && is_task(this_thread) && file_is_standard_stream(file))
        return print_without_waiting(&what.cursor);
    set_blocking_mode(file, false, access == O_RDONLY ? file->receive_timeout : file->send_timeout);
    return in_turn(file, access, move_bytes, &what);
}

static long read_at(int fd, const struct iovec *parts, int count, uint64_t offset)
{
    return transfer(fd, parts, count, offset, O_RDONLY);
}

static long write_at(int fd, const struct iovec *parts, int count, uint64_t offset)
{
    return transfer(fd, parts, count, offset, O_WRONLY);
}

long rm_sys_read(int fd, void *buffer, size_t size)
{
    return read_at(fd, &(struct iovec){buffer, size}, 1, AT_POSITION);
}

long rm_sys_readv(int fd, const struct iovec *parts, int count)
{
    return read_at(fd, parts, count, AT_POSITION);
}

long rm_sys_preadv(int fd, const struct iovec *parts, int count, off_t offset)
{
    return offset < 0 ? -EINVAL : read_at(fd, parts, count, (uint64_t)offset);
}

long rm_sys_pread64(int fd, void *buffer, size_t size, off_t offset)
{
    return rm_sys_preadv(fd, &(struct iovec){buffer, size}, 1, offset);
}

long rm_sys_write(int fd, const void *buffer, size_t size)
{
    return write_at(fd, &(struct iovec){(void *)buffer, size}, 1, AT_POSITION);
}

long rm_sys_writev(int fd, const struct iovec *parts, int count)
{
    return write_at(fd, parts, count, AT_POSITION);
}

long rm_sys_pwritev(int fd, const struct iovec *parts, int count, off_t offset)
{
    return offset < 0 ? -EINVAL : write_at(fd, parts, count, (uint64_t)offset);
}

long rm_sys_pwrite64(int fd, const void *buffer, size_t size, off_t offset)
{
    return rm_sys_pwritev(fd, &(struct iovec){(void *)buffer, size}, 1, offset);
}

static long seek_regular(struct file *file, off_t offset, int whence)
{
    if (whence != SEEK_SET && whence != SEEK_CUR)
        return seek_in_linux(file, offset, whence);
    int status = whence == SEEK_CUR ? find_position(file) : 0;

    if (status < 0)
        return status;
    if (whence == SEEK_CUR && __builtin_add_overflow(offset, (off_t)file->position, &offset))
        return -EINVAL;
    return offset < 0 ? -EINVAL : offset;
}

struct seek {
    off_t offset;
    int whence;
};

static long seek(struct file *file, void *context)
{
    off_t offset = ((const struct seek *)context)->offset;
    int whence = ((const struct seek *)context)->whence;
    long position = prepare_to_seek(file);

    if (position < 0)
        return position;
    if (file->kind == KIND_REGULAR) {
        position = seek_regular(file, offset, whence);
    } else if ((position = seek_in_linux(file, offset, whence)) >= 0 &&
               (offset || whence != SEEK_CUR)) {
        read_queue_clear(file);
    }
    if (position >= 0) {
        file->position = (uint64_t)position;
        file->is_position_unknown = false;
    }
    return position;
}

long rm_sys_lseek(int fd, off_t offset, int whence)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    return file ? in_turn(file, O_RDWR, seek, &(struct seek){offset, whence}) : -EBADF;
}

static long flush(int fd, const struct rpc *what)
{
    struct file *file = fd_lookup(fd);
    uint64_t mark = latest_write;
    long status = file ? AWAIT(writes_are_done(file, mark)) : -EBADF;

    if (status < 0 || (status = file_take_error(file)) < 0)
        return status;
    return file_is_local(file) ? -EINVAL : rpc_call(what);
}

static long sync_file(int fd, uint32_t flags)
{
    ENTER_SYSCALL;
    return flush(fd,
                 &(struct rpc){.sqe = {RM_OP_FSYNC, .fd = fd_to_handle(fd), .op_flags = flags}});
}

long rm_sys_fsync(int fd)
{
    return sync_file(fd, 0);
}

long rm_sys_fdatasync(int fd)
{
    return sync_file(fd, FSYNC_DATA_ONLY);
}

long rm_sys_syncfs(int fd)
{
    ENTER_SYSCALL;
    return flush(fd, &(struct rpc){.call = RM_CALL_SYNCFS, ARGUMENTS(VALUE(fd_to_handle(fd)))});
}

static long resize(int fd, struct rm_sqe sqe)
{
    ENTER_SYSCALL;
    struct file *file = fd_get(fd);

    if (file && file_is_local(file) && OPERATIONS_OF(file->kind)->resize) {
        if ((off_t)sqe.off < 0 || (off_t)sqe.addr < 0 || sqe.len)
            return sqe.len ? -EOPNOTSUPP : -EINVAL;
        return OPERATIONS_OF(file->kind)
            ->resize(file, sqe.off + sqe.addr, sqe.opcode == RM_OP_FTRUNCATE);
    }
    sqe.fd = fd_to_handle(fd);
    invalidate_readahead(NULL);
    return RPC(.sqe = sqe);
}

long rm_sys_ftruncate(int fd, off_t length)
{
    return resize(fd, (struct rm_sqe){RM_OP_FTRUNCATE, .off = (uint64_t)length});
}

long rm_sys_fallocate(int fd, int mode, off_t offset, off_t length)
{
    return resize(fd, (struct rm_sqe){RM_OP_FALLOCATE, .off = (uint64_t)offset,
                                      .addr = (uint64_t)length, .len = (uint32_t)mode});
}

long rm_sys_truncate(const char *path, off_t length)
{
    long fd = rm_sys_openat(AT_FDCWD, path, O_WRONLY, 0);

    if (fd < 0)
        return fd;
    long status = rm_sys_ftruncate((int)fd, length);

    rm_sys_close((int)fd);
    return status;
}

/* Readahead adapts to what the program does, and needs no advice. */
long rm_sys_fadvise64(int fd)
{
    return fd_lookup(fd) ? 0 : -EBADF;
}
