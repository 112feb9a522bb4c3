/* The table of descriptors maps the program's numbers to open files. */
#ifndef POSIX_DESCRIPTOR_H
#define POSIX_DESCRIPTOR_H

#include "../call/frame.h"

/* This is RLIMIT_NOFILE, which the program may lower. */
extern struct rlimit fd_limit;

/* Returns NULL for a bad descriptor. */
struct file *fd_lookup(int fd);

/* Acts as fd_lookup, and holds a reference until the current system call ends. */
struct file *fd_get(int fd);

/* Returns Linux's descriptor for the file, passes AT_FDCWD on, or returns -1 for Linux to refuse.
 */
int fd_to_handle(int fd);

/* A call with lasting effects checks this first, so that it doesn't fail after them. */
bool fd_is_available(void);

/* These give each new file the lowest free descriptor, or close it and fail with EMFILE. */
int fd_install(int handle, enum kind kind, int flags);
int fd_install_pair(const int handles[2], enum kind kind, const int flags[2], int ends[2]);

/* Points a free descriptor at the file, and returns it. Of `flags`, only O_CLOEXEC counts. */
int fd_assign(int fd, struct file *file, int flags);
void fd_remove(int fd);

/* Serves fcntl's F_GETFD, F_SETFD, F_DUPFD and F_DUPFD_CLOEXEC, for a valid descriptor. */
long fd_control(int fd, int command, long argument);

#endif
