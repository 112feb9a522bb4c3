/* Each call is one request from a Linux process to a polled ring: what io_uring alone costs. */
#include <fcntl.h>
#include <sys/stat.h>

#include "calls.h"
#include "layout.h"

static struct io_uring ring;
static struct statx status;

static struct io_uring_sqe *entry(void)
{
    return io_uring_get_sqe(&ring);
}

static long result(void)
{
    struct io_uring_cqe *done;

    io_uring_submit(&ring);
    while (io_uring_peek_cqe(&ring, &done) != 0)
        continue;
    int value = done->res;

    io_uring_cqe_seen(&ring, done);
    return value;
}

bool calls_prepare(void)
{
    return create_polled_ring(&ring, true);
}

long call_nothing(void)
{
    io_uring_prep_nop(entry());
    return result();
}

long call_open(const char *path)
{
    io_uring_prep_openat(entry(), AT_FDCWD, path, O_RDONLY, 0);
    return result();
}

long call_create(const char *path)
{
    io_uring_prep_openat(entry(), AT_FDCWD, path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    return result();
}

long call_unlink(const char *path)
{
    io_uring_prep_unlinkat(entry(), AT_FDCWD, path, 0);
    return result();
}

long call_close(int file)
{
    io_uring_prep_close(entry(), file);
    return result();
}

long call_read(int file, void *bytes, size_t size)
{
    io_uring_prep_read(entry(), file, bytes, size, -1);
    return result();
}

long call_write(int file, const void *bytes, size_t size)
{
    io_uring_prep_write(entry(), file, bytes, size, -1);
    return result();
}

long call_stat(const char *path)
{
    io_uring_prep_statx(entry(), AT_FDCWD, path, 0, STATX_BASIC_STATS, &status);
    return result();
}

long call_fstat(int file)
{
    io_uring_prep_statx(entry(), file, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &status);
    return result();
}
