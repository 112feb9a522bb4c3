/* The thread that takes an enclave's calls from a pipe, and answers in the enclave's ring. */
#ifndef PROXY_CALL_SERVER_H
#define PROXY_CALL_SERVER_H

#include <liburing.h>
#include <pthread.h>

#include <ringmaster/abi/calls.h>

struct call_server {
    int32_t (*perform)(const struct rm_call *call);
    int calls;        /* the end of the pipe to read; the other is the fixed file RM_CALL_FILE */
    int enclave_ring; /* its descriptor */
    struct io_uring ring;
    pthread_t thread;
};

/* Makes `ring`, which can do nothing but answer. Both return 0, or a negated errno. */
int call_server_init(struct call_server *server);

/* Set the first three fields before. The thread ends once the pipe has no writer. */
int call_server_start(struct call_server *server);

#endif
