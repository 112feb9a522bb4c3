#include "requests.h"

#include <stdbool.h>

#include "ring.h"
#include "shared.h"

#define SLOTS      RM_SQ_ENTRIES
#define PRINT_SLOT (SLOTS - 1)

struct request {
    uint64_t ticket; /* 0 when the slot is free */
    uint64_t user_data;
    uint32_t size;
    int32_t result;
    uint8_t opcode;
    bool completed;
};

/* Completed slots, oldest first. */
struct queue {
    uint8_t slots[SLOTS];
    unsigned head, tail;
};

static struct request requests[SLOTS];
static struct queue completed[RM_CLIENT_COUNT];
static uint64_t serial;

static int free_slot(enum rm_client client)
{
    unsigned first = client == RM_CLIENT_PRINT ? PRINT_SLOT : 0;
    unsigned end = client == RM_CLIENT_PRINT ? SLOTS : PRINT_SLOT;

    for (unsigned slot = first; slot < end; slot++)
        if (!requests[slot].ticket)
            return (int)slot;
    return -RM_EAGAIN;
}

int rm_request(enum rm_client client, struct rm_sqe sqe, const void *buffer, size_t size)
{
    int status = rm_ring_connect();

    if (status == 0 && size)
        status = rm_buffers_translate(buffer, size, &sqe.addr);
    if (status < 0)
        return status;
    int slot = free_slot(client);

    if (slot < 0)
        return slot;
    struct request request = {
        .ticket = ++serial * SLOTS + (unsigned)slot,
        .user_data = sqe.user_data,
        .size = sqe.len,
        .opcode = sqe.opcode,
    };

    sqe.user_data = request.ticket;
    if (sqe.opcode == RM_OP_URING_CMD)
        sqe.addr = request.ticket; /* as the region's tag */
    status = rm_ring_push(&sqe);
    if (status == 0)
        requests[slot] = request;
    return status;
}

static bool can_be_true(const struct request *request, int32_t result)
{
    if (result <= 0)
        return result >= -RM_ERRNO_MAX;
    if (request->opcode == RM_OP_READ || request->opcode == RM_OP_WRITE)
        return (uint32_t)result <= request->size;
    return request->opcode == RM_OP_OPENAT;
}

static int accept_completion(const struct rm_cqe *cqe)
{
    unsigned slot = cqe->user_data % SLOTS;
    struct request *request = &requests[slot];
    struct queue *queue = &completed[slot == PRINT_SLOT ? RM_CLIENT_PRINT : RM_CLIENT_PROGRAM];

    if (!request->ticket || request->ticket != cqe->user_data || request->completed)
        return -RM_EPROTO;
    request->completed = true;
    request->result = can_be_true(request, cqe->res) ? cqe->res : -RM_EPROTO;
    queue->slots[queue->tail++ % SLOTS] = (uint8_t)slot;
    return 0;
}

/* Every turn but the last completes a real request, so Linux can't spend our budget on junk. */
static int fill(const struct queue *queue)
{
    int status = rm_ring_connect();

    while (status == 0 && queue->head == queue->tail) {
        struct rm_cqe cqe;

        status = rm_ring_pop(&cqe);
        if (status == 0)
            status = accept_completion(&cqe);
    }
    return status;
}

int rm_request_take(enum rm_client client, struct rm_completion *completion)
{
    struct queue *queue = &completed[client];
    int status = fill(queue);

    if (status < 0)
        return status;
    struct request *request = &requests[queue->slots[queue->head++ % SLOTS]];

    *completion = (struct rm_completion){request->user_data, request->result, NULL};
    if (request->opcode == RM_OP_URING_CMD && request->result == 0 &&
        rm_buffers_map(request->ticket, request->size, &completion->memory) < 0)
        completion->result = -RM_EPROTO;
    request->ticket = 0;
    return 0;
}
