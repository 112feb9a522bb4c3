/* The modes: `plain` enters the kernel; `polled` spins on SQPOLL; `apart` is placed by layout.h. */
#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "layout.h"
#include "throughput/backend.h"

static struct io_uring ring;

static int require(int result, const char *step)
{
    if (result < 0)
        backend_fail(step, -errno);
    return result;
}

void *backend_start(size_t size, const char *mode)
{
    bool is_plain = !mode || strcmp(mode, "plain") == 0;

    if (is_plain ? io_uring_queue_init(RM_SQ_ENTRIES, &ring, 0) < 0
                 : !create_polled_ring(&ring, strcmp(mode, "apart") == 0))
        backend_fail("create a ring", 0);
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
                0);
}

int backend_create_file(const char *path)
{
    return require(open(path, O_RDWR | O_CREAT | O_TRUNC, 0600), "open");
}

int backend_listen(uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int listener = require(socket(AF_INET, SOCK_STREAM, 0), "socket");

    require(bind(listener, (void *)&address, sizeof address), "bind");
    require(listen(listener, 1), "listen");
    return listener;
}

void backend_connect(int listener, int ends[2])
{
    struct sockaddr_in address;
    socklen_t size = sizeof address;

    require(getsockname(listener, (void *)&address, &size), "getsockname");
    ends[0] = require(socket(AF_INET, SOCK_STREAM, 0), "socket");
    require(connect(ends[0], (void *)&address, size), "connect");
    ends[1] = require(accept(listener, NULL, NULL), "accept");
}

void backend_queue(const struct request *request, unsigned tag)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring);

    if (request->operation == READ)
        io_uring_prep_read(entry, request->file, request->buffer, request->size, request->offset);
    else if (request->operation == WRITE)
        io_uring_prep_write(entry, request->file, request->buffer, request->size, request->offset);
    else if (request->operation == RECEIVE)
        io_uring_prep_recv(entry, request->file, request->buffer, request->size, 0);
    else
        io_uring_prep_send(entry, request->file, request->buffer, request->size, 0);
    io_uring_sqe_set_data64(entry, tag);
}

int backend_await(unsigned *tag)
{
    bool is_polled = ring.flags & IORING_SETUP_SQPOLL;
    struct io_uring_cqe *done;

    for (bool is_first = true; io_uring_peek_cqe(&ring, &done) != 0; is_first = false)
        if (is_first || !is_polled)
            io_uring_submit_and_wait(&ring, !is_polled);
    int result = done->res;

    *tag = (unsigned)done->user_data;
    io_uring_cqe_seen(&ring, done);
    return result;
}

uint64_t backend_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void backend_print(long figure)
{
    printf("mebibyte=%ld\n", figure);
}

void backend_fail(const char *step, long result)
{
    errx(EXIT_FAILURE, "%s has failed: %ld", step, result);
}
