/*
 * A TCP/IP stack inside the enclave, which a network's client has in place of Linux's. None of its
 * calls waits: each fails with EAGAIN instead. Sockets are its own numbers.
 */
#ifndef POSIX_SOCKET_STACK_H
#define POSIX_SOCKET_STACK_H

#include <netinet/in.h>

#include "cursor.h"

struct socket_stack {
    /* Takes in what has come, and runs the timers. Returns whether anything has changed. */
    bool (*poll)(void);
    /* At the exit: closes every socket, and returns whether the peers have all that was written. */
    bool (*finish)(void);

    int (*open)(bool is_stream);
    void (*close)(int socket);
    int (*bind)(int socket, const struct sockaddr_in *address);
    int (*listen)(int socket, int backlog);
    /* It acts as on a non-blocking socket of Linux's. With NULL, it forgets a datagram's peer. */
    int (*connect)(int socket, const struct sockaddr_in *address);
    int (*accept)(int socket);
    int (*shut_down)(int socket, int how);
    int (*get_address)(int socket, bool of_peer, struct sockaddr_in *address);
    int (*get_option)(int socket, int level, int name, int *value);
    /* SO_LINGER's value is 1 for a time of 0, and otherwise 0. */
    int (*set_option)(int socket, int level, int name, int value);

    /* These move as much as they can at once. The second returns a datagram's whole size. */
    long (*send)(int socket, struct cursor *from, const struct sockaddr_in *to);
    long (*receive)(int socket, struct cursor *to, struct sockaddr_in *from, bool peeks);
    /* As poll and FIONREAD. */
    int (*events)(int socket);
    int (*count_input)(int socket);
};

/* It is NULL until the program has made a socket with it. */
extern const struct socket_stack *running_stack;

/* Only a program that is linked with -lringmaster-sockets has the first, which calls the second. */
void rm_sockets_start(void);
void rm_sockets_install(const struct socket_stack *given);

#endif
