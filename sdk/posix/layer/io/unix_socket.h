/*
 * The proxy's sandbox gives out a Unix socket only once it is connected or listening. So `connect`
 * and `bind` replace the socket that the file has in Linux.
 */
#ifndef POSIX_UNIX_SOCKET_H
#define POSIX_UNIX_SOCKET_H

#include "../core/file.h"

long unix_connect(struct file *file, const void *address, socklen_t size);
long unix_bind(struct file *file, const void *address, socklen_t size);

#endif
