#include <ringmaster/arena.h>
#include <ringmaster/io.h>

#include "backend.h"

static int require(int result, const char *step)
{
    if (result < 0)
        backend_fail(step, result);
    return result;
}

static int finish(const char *step)
{
    unsigned tag;

    return require(backend_await(&tag), step);
}

static int new_socket(void)
{
    rm_prep_socket(rm_get_entry(), RM_AF_INET, RM_SOCK_STREAM, 0);
    return finish("socket");
}

void *backend_start(size_t size, const char *mode)
{
    int arena;

    (void)mode;
    while ((arena = rm_arena_open(size)) == -RM_EAGAIN)
        continue;
    return rm_arena_push(require(arena, "arena"), size);
}

int backend_create_file(const char *path)
{
    rm_prep_openat(rm_get_entry(), RM_AT_FDCWD, path, RM_O_RDWR | RM_O_CREAT | RM_O_TRUNC, 0600);
    return finish("open");
}

int backend_listen(uint16_t port)
{
    struct rm_address address = rm_ipv4(127, 0, 0, 1, port);
    int listener = new_socket();

    rm_prep_bind(rm_get_entry(), listener, &address);
    finish("bind");
    rm_prep_listen(rm_get_entry(), listener, 1);
    finish("listen");
    return listener;
}

void backend_connect(int listener, int ends[2])
{
    struct rm_address address;

    rm_prep_getsockname(rm_get_entry(), listener, &address);
    finish("getsockname");
    ends[0] = new_socket();
    rm_prep_connect(rm_get_entry(), ends[0], &address);
    finish("connect");
    rm_prep_accept(rm_get_entry(), listener, NULL);
    ends[1] = finish("accept");
}

void backend_queue(const struct request *request, unsigned tag)
{
    struct rm_entry *entry = rm_get_entry();

    if (request->operation == READ)
        rm_prep_read(entry, request->file, request->buffer, request->size, request->offset);
    else if (request->operation == WRITE)
        rm_prep_write(entry, request->file, request->buffer, request->size, request->offset);
    else if (request->operation == RECEIVE)
        rm_prep_recv(entry, request->file, request->buffer, request->size, 0);
    else
        rm_prep_send(entry, request->file, request->buffer, request->size, 0);
    rm_set_data(entry, tag);
}

int backend_await(unsigned *tag)
{
    struct rm_outcome outcome;

    if (rm_peek(&outcome) != 0) {
        rm_submit();
        while (rm_peek(&outcome) != 0)
            continue;
    }
    *tag = (unsigned)outcome.user_data;
    return outcome.result;
}

uint64_t backend_now_ns(void)
{
    return rm_now_ns();
}

void backend_print(long figure)
{
    rm_printf("mebibyte=%ld\n", figure);
    while (rm_print_flush())
        continue;
}

void backend_fail(const char *step, long result)
{
    rm_printf("%s has failed: %ld\n", step, result);
    rm_exit(1);
}
