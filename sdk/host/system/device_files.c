/*
 * A `posix` program opens its UART as /dev/NAME, and must not reach this machine's file of that
 * name. The linker's --wrap sends its calls here.
 */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"

#define FOLDER "/dev/"

static const char *redirected(const char *path)
{
    if (!rm_host_self || strncmp(path, FOLDER, strlen(FOLDER)) != 0)
        return path;
    for (size_t i = 0; i < rm_host_self->device_count; i++) {
        const struct rm_host_device *device = &rm_host_self->devices[i];

        if (strcmp(path + strlen(FOLDER), device->name) == 0) {
            const char *terminal = device->kind == RM_HOST_UART ? getenv(device->variable) : NULL;

            return terminal ? terminal : "";
        }
    }
    return path;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int __real_openat(int dirfd, const char *path, int flags, ...);
FILE *__real_fopen(const char *path, const char *mode);

static int open_at(int dirfd, const char *path, int flags, va_list rest)
{
    bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;

    return __real_openat(dirfd, redirected(path), flags, creates ? va_arg(rest, mode_t) : 0);
}

int __wrap_openat(int dirfd, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    int file = open_at(dirfd, path, flags, rest);

    va_end(rest);
    return file;
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    int file = open_at(AT_FDCWD, path, flags, rest);

    va_end(rest);
    return file;
}

FILE *__wrap_fopen(const char *path, const char *mode)
{
    return __real_fopen(redirected(path), mode);
}

__typeof__(__wrap_openat) __wrap_openat64 __attribute__((alias("__wrap_openat")));
__typeof__(__wrap_open) __wrap_open64 __attribute__((alias("__wrap_open")));
__typeof__(__wrap_fopen) __wrap_fopen64 __attribute__((alias("__wrap_fopen")));
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
