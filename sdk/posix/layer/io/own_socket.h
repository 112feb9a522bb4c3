/* The calls on a socket of the enclave's own stack, with Linux's rules for arguments and waits. */
#ifndef POSIX_OWN_SOCKET_H
#define POSIX_OWN_SOCKET_H

#include "local.h"

/* The caller has set the blocking mode. */
struct own_socket_calls {
    long (*open)(int type, int protocol);
    long (*bind)(struct file *file, const void *address, socklen_t size);
    long (*listen)(struct file *file, int backlog);
    long (*connect)(struct file *file, const void *address, socklen_t size);
    long (*accept)(struct file *file, void *address, socklen_t *size, int flags);
    long (*shut_down)(struct file *file, int how);
    long (*get_address)(struct file *file, bool of_peer, void *address, socklen_t *size);
    long (*get_option)(struct file *file, int level, int name, void *value, socklen_t *size);
    long (*set_option)(struct file *file, int level, int name, const void *value, socklen_t size);
    long (*send)(struct file *file, struct cursor *from, const struct msghdr *message);
    long (*receive)(struct file *file, struct cursor *to, struct msghdr *message, int flags);
    long (*count_input)(struct file *file, int *count);
};

/* NULL in any other program, which so links none of them. */
extern const struct own_socket_calls *own_sockets;

static inline bool is_own_socket(const struct file *file)
{
    return file->kind == KIND_OWN_SOCKET;
}

#endif
