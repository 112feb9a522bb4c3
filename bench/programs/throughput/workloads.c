/* throughput read|write FILE [MODE], or throughput tcp PORT [MODE]: nanoseconds for each MiB. */
#include <stdbool.h>
#include <string.h>

#include "backend.h"

#define MIB         (1UL << 20)
#define BLOCK       (64UL << 10)
#define DEPTH       16
#define FILE_SIZE   (16 * MIB)
#define CONNECTIONS 4

#define WARM_UP_NS 20000000
#define SAMPLE_NS  40000000

static struct request requests[DEPTH];
static uint64_t next_offset;

static bool is_for_a_file(const struct request *request)
{
    return request->operation == READ || request->operation == WRITE;
}

/* Each block of the file starts with its offset, and each connection carries its own byte. */
static void queue(unsigned tag)
{
    struct request *request = &requests[tag];

    if (is_for_a_file(request)) {
        request->offset = next_offset;
        next_offset = (next_offset + BLOCK) % FILE_SIZE;
    }
    if (request->operation != SEND)
        request->buffer[0] = request->operation == WRITE ? request->offset : UINT64_MAX;
    backend_queue(request, tag);
}

/* Returns how many bytes have reached their destination. */
static uint64_t take(unsigned *tag)
{
    int result = backend_await(tag);
    const struct request *request = &requests[*tag];
    bool is_right = result > 0;

    if (is_for_a_file(request))
        is_right = result == BLOCK && request->buffer[0] == request->offset;
    else if (request->operation == RECEIVE)
        is_right &= (uint8_t)request->buffer[0] == *tag / 2;
    if (!is_right)
        backend_fail("transfer", result);
    return request->operation == SEND ? 0 : (uint64_t)result;
}

/* Keeps every request in flight, for at least so long and so many bytes. Returns their number. */
static uint64_t keep_going(uint64_t duration, uint64_t least)
{
    uint64_t end = backend_now_ns() + duration, bytes = 0;

    while (bytes < least || backend_now_ns() < end) {
        for (unsigned count = 0, tag; count < DEPTH; count++) {
            bytes += take(&tag);
            queue(tag);
        }
    }
    return bytes;
}

static long time_for_a_mib(void)
{
    keep_going(WARM_UP_NS, 0);

    uint64_t start = backend_now_ns(), bytes = keep_going(SAMPLE_NS, FILE_SIZE);

    return (long)((backend_now_ns() - start) * MIB / bytes);
}

/* Covers all of the file first. Returns 0 unless it is timed. */
static long use_file(int file, enum operation operation, bool is_timed)
{
    next_offset = 0;
    for (unsigned tag = 0; tag < DEPTH; tag++) {
        requests[tag].operation = operation;
        requests[tag].file = file;
        queue(tag);
    }
    keep_going(0, FILE_SIZE);

    long time = is_timed ? time_for_a_mib() : 0;

    for (unsigned count = 0, tag; count < DEPTH; count++)
        take(&tag);
    return time;
}

/* Both ends are here, so that no other program's speed or place counts. */
static long use_tcp(const char *digits)
{
    unsigned port = 0;

    while (*digits)
        port = 10 * port + (unsigned)(*digits++ - '0');
    int listener = backend_listen((uint16_t)port), ends[CONNECTIONS][2];

    for (int connection = 0; connection < CONNECTIONS; connection++)
        backend_connect(listener, ends[connection]);
    for (unsigned tag = 0; tag < 2 * CONNECTIONS; tag++) {
        requests[tag].operation = tag % 2 ? RECEIVE : SEND;
        requests[tag].file = ends[tag / 2][tag % 2];
        memset(requests[tag].buffer, (int)tag / 2, BLOCK);
        queue(tag);
    }
    return time_for_a_mib();
}

static long use_files(const char *path, bool times_reading)
{
    int file = backend_create_file(path);
    long writing = use_file(file, WRITE, !times_reading);

    return writing + use_file(file, READ, times_reading);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        backend_fail("usage", argc);
    uint64_t *memory = backend_start(DEPTH * BLOCK, argv[3]);

    for (unsigned tag = 0; tag < DEPTH; tag++)
        requests[tag] = (struct request){
            .buffer = memory + tag * BLOCK / sizeof *memory,
            .size = BLOCK,
        };
    bool is_tcp = strcmp(argv[1], "tcp") == 0, is_read = strcmp(argv[1], "read") == 0;

    backend_print(is_tcp ? use_tcp(argv[2]) : use_files(argv[2], is_read));
    return 0;
}
