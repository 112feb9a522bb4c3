#include "requests.h"

#include <stdbool.h>
#include <string.h>

#include <ringmaster/abi/smc.h>

#include "exclusion.h"
#include "kernel.h"
#include "ring.h"
#include "shared.h"

#define SLOTS      RM_SQ_ENTRIES
#define PRINT_SLOT (SLOTS - 1)

struct request {
    uint64_t ticket; /* 0 when the slot is free; for memory, also the region's tag */
    uint64_t user_data;
    uint32_t size;
    int32_t result;
    uint8_t opcode;
    bool completed, is_leftover;
};

/* This holds the completed slots, oldest first. */
struct queue {
    uint8_t slots[SLOTS];
    unsigned head, tail;
};

static struct request requests[SLOTS];
static struct queue completed[RM_CLIENT_COUNT];
static uint64_t serial;

/* Each set of rings has tickets of its own, so that a restart repeats none. */
static uint64_t first_ticket(void)
{
    return rm_ring_generation() << 44;
}

static int free_slot(enum rm_client client)
{
    unsigned first = client == RM_CLIENT_PRINT ? PRINT_SLOT : 0;
    unsigned end = client == RM_CLIENT_PRINT ? SLOTS : PRINT_SLOT;

    for (unsigned slot = first; slot < end; slot++)
        if (!requests[slot].ticket)
            return (int)slot;
    return -RM_EAGAIN;
}

static bool is_valid_result(const struct request *request, int32_t result)
{
    if (result <= 0)
        return result >= -RM_ERRNO_MAX;
    if (request->opcode == RM_OP_READ || request->opcode == RM_OP_WRITE)
        return (uint32_t)result <= request->size;
    return request->opcode == RM_OP_OPENAT;
}

static void complete(unsigned slot, int32_t result)
{
    struct queue *queue = &completed[slot == PRINT_SLOT ? RM_CLIENT_PRINT : RM_CLIENT_PROGRAM];

    requests[slot].completed = true;
    requests[slot].result = result;
    queue->slots[queue->tail++ % SLOTS] = (uint8_t)slot;
}

int rm_request_accept(const struct rm_cqe *cqe)
{
    unsigned slot = cqe->user_data % SLOTS;
    const struct request *request = &requests[slot];

    if (!request->ticket || request->ticket != cqe->user_data || request->completed)
        return -RM_EPROTO;
    complete(slot, is_valid_result(request, cqe->res) ? cqe->res : -RM_EPROTO);
    return 0;
}

__attribute__((weak)) int rm_accept_completion(void)
{
    struct rm_cqe cqe;
    int status = rm_ring_pop(&cqe);

    return status < 0 ? status : rm_request_accept(&cqe);
}

__attribute__((weak)) bool rm_switch_rings(void)
{
    return rm_ring_renew();
}

static void switch_to_new_proxy(void)
{
    /* Each iteration completes a real request, and the tables are bounded. */
    while (rm_accept_completion() == 0) {
    }
    if (!rm_switch_rings())
        return;
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (requests[slot].ticket && !requests[slot].completed)
            complete(slot, -RM_ECONNRESET);
}

int rm_request_connect(void)
{
    if (rm_ring_is_stale())
        switch_to_new_proxy();
    return rm_ring_connect();
}

static bool is_in_use(uint64_t tag)
{
    for (unsigned slot = 0; slot < SLOTS; slot++)
        if (requests[slot].ticket == tag)
            return true;
    return rm_buffers_include(tag);
}

/* Linux takes no region back, so those that earlier rings brought and nobody has are used again. */
static uint64_t leftover_region(uint64_t size)
{
    for (uint64_t index = 0; first_ticket() && index < RM_MAX_REGIONS; index++) {
        uint64_t x[RM_SYSCALL_REGISTERS] = {index};

        if (rm_syscall(RM_SYS_DESCRIBE_REGION, x) < 0)
            break;
        if (x[2] == size && x[1] > RM_TAG_OUTPUT && x[1] < first_ticket() && !is_in_use(x[1]))
            return x[1];
    }
    return 0;
}

int rm_request(enum rm_client client, struct rm_sqe sqe, const void *buffer, size_t size)
{
    int status = rm_request_connect();

    if (status == 0 && size)
        status = rm_buffers_translate(buffer, size, &sqe.addr);
    if (status < 0)
        return status;
    int slot = free_slot(client);

    if (slot < 0)
        return slot;
    struct request request = {
        .ticket = first_ticket() + ++serial * SLOTS + (unsigned)slot,
        .user_data = sqe.user_data,
        .size = sqe.len,
        .opcode = sqe.opcode,
    };

    sqe.user_data = request.ticket;
    if (sqe.opcode == RM_OP_URING_CMD)
        sqe.addr = request.ticket;
    status = rm_ring_reserve(1);
    if (status < 0)
        return status;
    requests[slot] = request;
    *rm_ring_append() = sqe;
    rm_ring_publish();
    return 0;
}

int rm_request_memory(struct rm_sqe sqe)
{
    RM_EXCLUSIVE;
    int status = rm_request_connect();

    /* If the rings came only at a second try, a leftover region would be asked for again. */
    if (status < 0)
        return status;
    uint64_t tag = leftover_region(sqe.len);
    int slot = free_slot(RM_CLIENT_PROGRAM);

    if (!tag || slot < 0)
        return rm_request(RM_CLIENT_PROGRAM, sqe, NULL, 0);
    requests[slot] =
        (struct request){tag, sqe.user_data, sqe.len, .opcode = sqe.opcode, .is_leftover = true};
    complete((unsigned)slot, 0);
    return 0;
}

/* Every iteration but the last completes a real request, so junk can't use up the budget. */
static int fill(const struct queue *queue)
{
    int status = rm_request_connect();

    while (status == 0 && queue->head == queue->tail)
        status = rm_accept_completion();
    return queue->head == queue->tail ? status : 0;
}

static int map_memory(const struct request *request, void **memory)
{
    int status = rm_buffers_map(request->ticket, request->size, memory);

    if (status < 0)
        return status == -RM_ENOENT ? -RM_EPROTO : status;
    if (request->is_leftover)
        memset(*memory, 0, request->size);
    return 0;
}

/* Frees the oldest completed request's slot, and leaves a copy of it. */
static int take(enum rm_client client, struct request *request)
{
    struct queue *queue = &completed[client];
    int status = fill(queue);

    if (status < 0)
        return status;
    struct request *slot = &requests[queue->slots[queue->head++ % SLOTS]];

    *request = *slot;
    slot->ticket = 0;
    return 0;
}

int rm_request_take_printed(int *result)
{
    struct request request;
    int status = take(RM_CLIENT_PRINT, &request);

    if (status == 0)
        *result = request.result;
    return status;
}

uint64_t rm_request_print_ticket(void)
{
    return requests[PRINT_SLOT].ticket;
}

int rm_next_completion(struct rm_completion *completion)
{
    RM_EXCLUSIVE;
    struct request request;
    int status = take(RM_CLIENT_PROGRAM, &request);

    if (status < 0)
        return status;
    *completion = (struct rm_completion){request.user_data, request.result, NULL};
    if (request.opcode == RM_OP_URING_CMD && request.result == 0)
        completion->result = map_memory(&request, &completion->memory);
    return 0;
}

uint64_t rm_proxy_number(void)
{
    RM_EXCLUSIVE;
    return rm_request_connect() == 0 ? rm_ring_generation() + 1 : 0;
}
