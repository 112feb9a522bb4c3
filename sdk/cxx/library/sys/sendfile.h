/* For std::filesystem::copy_file, which calls it until all is copied. Enclaves lack Linux's. */
#include <errno.h>
#include <unistd.h>

static inline ssize_t sendfile(int to, int from, off_t *no_offset, size_t count)
{
    char buffer[2048];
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
