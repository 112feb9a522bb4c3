/* What the workloads need of libringmaster or of liburing. Any failure ends the program. */
#ifndef BACKEND_H
#define BACKEND_H

#include <stddef.h>
#include <stdint.h>

enum operation {
    READ,
    WRITE,
    RECEIVE,
    SEND,
};

struct request {
    enum operation operation;
    int file;
    uint64_t *buffer;
    size_t size;
    uint64_t offset;
};

/* Returns that much memory for buffers. */
void *backend_start(size_t size, const char *mode);

int backend_create_file(const char *path);

/* On the loopback address. With port 0, Linux chooses. */
int backend_listen(uint16_t port);
void backend_connect(int listener, int ends[2]);

void backend_queue(const struct request *request, unsigned tag);

/* Returns the next result. If none is ready, it first submits all that is queued. */
int backend_await(unsigned *tag);

uint64_t backend_now_ns(void);
void backend_print(long figure);
_Noreturn void backend_fail(const char *step, long result);

#endif
