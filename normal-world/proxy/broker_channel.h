/* The I/O process sends the broker a call and a file, and gets a result and perhaps a file. */
#ifndef PROXY_BROKER_CHANNEL_H
#define PROXY_BROKER_CHANNEL_H

#include <sys/un.h>
#include <time.h>

#include <ringmaster/abi/calls.h>

struct broker_request {
    struct rm_call call;
    /* This is what the call points to, if anything. */
    union {
        struct timespec times[2];
        struct sockaddr_un address;
    };
};

/* Returns as call_perform does. If a file comes back, the result is its descriptor. */
int32_t broker_ask(int channel, const struct rm_call *call, int file, const void *data,
                   size_t size);

/* Returns the descriptor that came with the request, or -1. */
int broker_receive(int channel, struct broker_request *request);

/* `file` is -1 if none goes with the result. */
void broker_reply(int channel, int32_t result, int file);

#endif
