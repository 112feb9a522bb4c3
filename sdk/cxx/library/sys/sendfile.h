/* For std::filesystem::copy_file, which calls it until all is copied. Enclaves lack Linux's. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static inline ssize_t sendfile(int to, int from, off_t *no_offset, size_t count)
{
    char buffer[2048];

    /* libc++ opens it with O_NONBLOCK, which Linux ignores for a file, and an enclave doesn't. */
    if (fcntl(from, F_SETFL, 0) < 0)
        return -1;
    const ssize_t size = read(from, buffer, count < sizeof buffer ? count : sizeof buffer);

    if (size == 0 && count > 0) { /* the file has shrunk */
        errno = EIO;
        return -1;
    }
    for (ssize_t done = 0, more; done < size; done += more)
        if ((more = write(to, buffer + done, (size_t)(size - done))) <= 0)
            return -1;
    return size;
}
