/*
 * Text for standard output waits in private memory and leaves through one shared page, one write at
 * a time, which keeps it in order.
 */
#include <ringmaster.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <ringmaster/abi/memory.h>
#include <ringmaster/abi/smc.h>

#include "exclusion.h"
#include "fault_flush.h"
#include "requests.h"
#include "ring.h"
#include "shared.h"

#define STANDARD_OUTPUT 1

_Static_assert(RM_PRINT_CAPACITY <= RM_PAGE_SIZE, "the queue leaves through one page");
_Static_assert(RM_PRINT_CAPACITY == RM_MOST_KEPT_TEXT, "the secure OS keeps all of it");

struct rm_kept_text rm_print_queue;

/* In one structure, they take less code to address. Every program pays for that code. */
static struct {
    void *page;
    size_t start, end; /* what Linux has yet to write */
    bool in_flight;
    int unreported_error;
} out;
bool rm_print_has_failed;

/* Only a program with a C library can be confined, and no other pays for the test. */
#ifdef RM_UNDER_LIBC
bool rm_print_is_barred;
#define IS_BARRED rm_print_is_barred
#else
#define IS_BARRED false
#endif

static bool should_retry(int error)
{
    /* A write to a terminal is interrupted whenever other I/O completes during it. */
    return error == -RM_EAGAIN || error == -RM_EINTR || error == -RM_ECANCELED ||
           error == -RM_ECONNRESET;
}

static void collect(void)
{
    int result;

    if (!out.in_flight || rm_request_take_printed(&result) < 0)
        return;
    out.in_flight = false;
    if (result >= 0) {
        out.start += (size_t)result;
    } else if (!should_retry(result)) {
        out.start = out.end; /* Linux refuses this text; later text may fare better */
        out.unreported_error = result;
        rm_print_has_failed = true;
    }
}

static int submit(void)
{
    /* After a restart, the old proxy may be writing from the page until there are new rings. */
    int status = rm_ring_connect();

    if (status == 0 && !out.page)
        status = rm_buffers_map(RM_TAG_OUTPUT, RM_PAGE_SIZE, &out.page);
    if (status < 0)
        return status;
    if (out.start == out.end) {
        memcpy(out.page, rm_print_queue.text, rm_print_queue.size);
        out.start = 0;
        out.end = rm_print_queue.size;
        rm_print_queue.size = 0;
    }
    struct rm_sqe sqe = {
        .opcode = RM_OP_WRITE,
        .fd = STANDARD_OUTPUT,
        .off = RM_CURRENT_OFFSET,
        .len = (uint32_t)(out.end - out.start),
    };

    return rm_request(RM_CLIENT_PRINT, sqe, (char *)out.page + out.start, sqe.len);
}

bool rm_print_flush(void)
{
    RM_EXCLUSIVE;
    /* The queue survives a fault, which may have corrupted it. */
    if (rm_print_queue.size > RM_PRINT_CAPACITY)
        rm_print_queue.size = 0;
    collect();
    if (!rm_print_queue.size && out.start == out.end)
        return false;
    rm_arm_fault_flush();
    if (!out.in_flight)
        out.in_flight = submit() == 0;
    return true;
}

/* A queue that doesn't fit behind what is in the page stays, for the secure OS to keep. */
void rm_hand_over_text(void)
{
    size_t end = out.end, size = rm_print_queue.size;
    size_t kept = size <= RM_PAGE_SIZE - end ? size : 0;
    uint64_t address;

    if (!rm_ring_is_mapped() || rm_buffers_translate(out.page, RM_PAGE_SIZE, &address) < 0)
        return;
    rm_print_queue.size = size - kept;
    memcpy((char *)out.page + end, rm_print_queue.text, kept);
    rm_hand_over_write(STANDARD_OUTPUT, address + out.start, (uint32_t)(end + kept - out.start),
                       RM_CURRENT_OFFSET, rm_request_print_ticket());
}

/* Makes room, if Linux has caught up. */
static int prepare(void)
{
    if (IS_BARRED || rm_ring_connect() == -RM_ENODEV)
        return -RM_ENODEV;
    rm_print_flush();
    int error = out.unreported_error;

    out.unreported_error = 0;
    return error;
}

static int check_room(size_t length)
{
    if (length > RM_PRINT_CAPACITY)
        return -RM_EMSGSIZE;
    return length <= RM_PRINT_CAPACITY - rm_print_queue.size ? 0 : -RM_EAGAIN;
}

static int commit(size_t length)
{
    rm_print_queue.size += length;
    rm_print_flush();
    return (int)length;
}

int rm_print(const char *text, size_t length)
{
    RM_EXCLUSIVE;
    int status = prepare();

    if (status == 0)
        status = check_room(length);
    if (status < 0)
        return status;
    memcpy(rm_print_queue.text + rm_print_queue.size, text, length);
    return commit(length);
}

int rm_printf(const char *format, ...)
{
    RM_EXCLUSIVE;
    va_list arguments;
    int status = prepare();

    if (status < 0)
        return status;
    va_start(arguments, format);
    int length = vsnprintf(rm_print_queue.text + rm_print_queue.size,
                           sizeof rm_print_queue.text - rm_print_queue.size, format, arguments);

    va_end(arguments);
    status = length < 0 ? -RM_EINVAL : check_room((size_t)length);
    return status < 0 ? status : commit((size_t)length);
}
