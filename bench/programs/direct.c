/* Each call goes to the C library: Linux's in a process, and ours in an enclave. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "calls.h"

static struct stat status;

bool calls_prepare(void)
{
    return true;
}

long call_nothing(void)
{
    return getppid();
}

long call_open(const char *path)
{
    return open(path, O_RDONLY);
}

long call_create(const char *path)
{
    return creat(path, 0666);
}

long call_unlink(const char *path)
{
    return unlink(path);
}

long call_close(int file)
{
    return close(file);
}

long call_read(int file, void *bytes, size_t size)
{
    return read(file, bytes, size);
}

long call_write(int file, const void *bytes, size_t size)
{
    return write(file, bytes, size);
}

long call_stat(const char *path)
{
    return stat(path, &status);
}

long call_fstat(int file)
{
    return fstat(file, &status);
}
