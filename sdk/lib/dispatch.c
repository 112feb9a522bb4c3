#include "dispatch.h"

#include "requests.h"
#include "ring.h"
#include "shared.h"

/* These and the slots of requests.c add up to the completion ring's size, so it never overflows. */
#define SLOTS (RM_CQ_ENTRIES - RM_SQ_ENTRIES)

/* No ticket of requests.c has this bit. */
#define DISPATCH_TICKET (1UL << 63)

_Static_assert(SLOTS == 64 && RM_DISPATCH_CAPACITY < SLOTS, "`taken` has a bit for each slot");

struct slot {
    /* This is 0 unless the request is in flight. */
    uint64_t ticket;
    rm_handler handler;
    void *context;
    int32_t max_result, result;
};

static struct {
    uint64_t taken, serial;
    /* This has a bit for each slot whose call the proxy serves itself. */
    uint64_t calls;
    unsigned count;
    unsigned head, tail; /* of `completed` */
    int error;
    uint8_t completed[SLOTS];
    struct slot slots[SLOTS];
} table;

static inline uint64_t take_slot(const struct rm_dispatch *request)
{
    unsigned index = (unsigned)__builtin_ctzl(~table.taken);
    struct slot *slot = &table.slots[index];

    table.taken |= 1UL << index;
    table.count++;
    table.serial += SLOTS;
    slot->ticket = DISPATCH_TICKET | ((rm_ring_generation() << 44) + table.serial + index);
    slot->handler = request->handler;
    slot->context = request->context;
    slot->max_result = request->max_result;
    return slot->ticket;
}

static inline int reserve(size_t count, unsigned capacity)
{
    if (!rm_ring_is_mapped() || rm_ring_is_stale()) {
        int status = rm_request_connect();

        if (status < 0)
            return status;
    }
    return table.count + count > capacity ? -RM_EAGAIN : rm_ring_reserve((uint32_t)count);
}

static inline void append(const struct rm_dispatch *request, uint8_t allowed_flags)
{
    uint64_t ticket = take_slot(request);
    uint8_t flags = request->sqe.flags & allowed_flags;
    struct rm_sqe *sqe = rm_ring_append();

    *sqe = request->sqe;
    sqe->flags = flags;
    sqe->user_data = ticket;
}

static void append_call(const struct rm_dispatch *request)
{
    /* If the write fails, that is the one completion. */
    struct rm_sqe write = {
        .opcode = RM_OP_WRITE,
        .flags = RM_SQE_FIXED_FILE | RM_SQE_SKIP_SUCCESS,
        .fd = RM_CALL_FILE,
        .off = RM_CURRENT_OFFSET,
        .len = sizeof *request->call,
        .user_data = take_slot(request),
    };

    rm_buffers_translate(request->call, write.len, &write.addr);
    table.calls |= 1UL << write.user_data % SLOTS;
    request->call->ticket = write.user_data;
    *rm_ring_append() = write;
}

static bool is_shared(const struct rm_call *call)
{
    uint64_t address;

    return rm_buffers_translate(call, sizeof *call, &address) == 0;
}

int rm_dispatch(const struct rm_dispatch *requests, size_t count)
{
    int status = count > RM_DISPATCH_CAPACITY ? -RM_EINVAL : reserve(count, RM_DISPATCH_CAPACITY);

    if (status < 0)
        return status;
    for (size_t i = 0; i < count; i++)
        if (requests[i].call && !is_shared(requests[i].call))
            return -RM_EFAULT;
    for (size_t i = 0; i < count; i++) {
        /* A link from the last would catch whatever is submitted next. */
        unsigned forbidden = RM_SQE_SKIP_SUCCESS | (i + 1 == count ? RM_SQE_LINK : 0);

        if (requests[i].call)
            append_call(&requests[i]);
        else
            append(&requests[i], (uint8_t)~forbidden);
    }
    rm_ring_publish();
    return 0;
}

static void ignore(void *context, int result)
{
    (void)context;
    (void)result;
}

uint64_t rm_dispatch_ticket(const void *context)
{
    for (const struct slot *slot = table.slots; slot < table.slots + SLOTS; slot++)
        if (slot->ticket && slot->context == context && slot->handler != ignore)
            return slot->ticket;
    return 0;
}

int rm_dispatch_cancel(const void *context)
{
    int status = reserve(1, SLOTS);
    struct rm_dispatch cancel = {
        .sqe = {.opcode = RM_OP_ASYNC_CANCEL, .addr = rm_dispatch_ticket(context)},
        .handler = ignore,
    };

    if (status < 0 || !cancel.sqe.addr)
        return status < 0 ? status : -RM_ENOENT;
    append(&cancel, 0);
    rm_ring_publish();
    return 0;
}

static inline void mark_completed(unsigned index, int32_t result)
{
    table.slots[index].ticket = 0;
    table.slots[index].result = result;
    table.completed[table.tail++ % SLOTS] = (uint8_t)index;
}

RM_RING_INLINE int accept_completion(void)
{
    struct rm_cqe cqe;
    int status = rm_ring_pop(&cqe);

    if (status < 0)
        return status;
    if (!(cqe.user_data & DISPATCH_TICKET))
        return rm_request_accept(&cqe);
    unsigned index = cqe.user_data % SLOTS;
    const struct slot *slot = &table.slots[index];

    if (slot->ticket != cqe.user_data)
        return -RM_EPROTO;
    bool is_valid_result =
        cqe.res <= slot->max_result && cqe.res >= -RM_ERRNO_MAX && !(cqe.flags & RM_CQE_MORE);

    mark_completed(index, is_valid_result ? cqe.res : -RM_EPROTO);
    return 0;
}

int rm_accept_completion(void)
{
    return accept_completion();
}

bool rm_switch_rings(void)
{
    if (!rm_ring_renew())
        return false;
    for (unsigned index = 0; index < SLOTS; index++)
        if (table.slots[index].ticket)
            mark_completed(index, -RM_ECONNRESET);
    return true;
}

static inline void accept_completions(void)
{
    int status;

    /* Every iteration but the last completes a real request, so junk can't use up the budget. */
    do
        status = accept_completion();
    while (status == 0);
    if (status != -RM_EAGAIN)
        table.error = status;
}

/* This is not inlined, so that a collect which finds nothing saves no register. */
static __attribute__((noinline)) unsigned collect(void)
{
    unsigned handled = 0;

    if (rm_ring_is_stale())
        rm_request_connect();
    if (rm_ring_is_mapped())
        accept_completions();
    for (; table.head != table.tail && handled < SLOTS; handled++) {
        unsigned index = table.completed[table.head++ % SLOTS];
        const struct slot *slot = &table.slots[index];

        table.taken &= ~(1UL << index);
        table.calls &= table.taken;
        table.count--;
        slot->handler(slot->context, slot->result);
    }
    return handled;
}

unsigned rm_dispatch_collect(void)
{
    bool has_completions = rm_ring_is_mapped() && (rm_ring_is_stale() || rm_ring_ready());

    return has_completions || table.head != table.tail ? collect() : 0;
}

void rm_dispatch_yield_poller(void)
{
    if (!table.count || !rm_ring_is_mapped() || !rm_ring_poller_is_idle() || rm_ring_ready())
        return;
    /* It takes no slot, since it can't fail and so has no completion. */
    *rm_ring_append() = (struct rm_sqe){
        .opcode = RM_OP_URING_CMD,
        .flags = RM_SQE_FIXED_FILE | RM_SQE_SKIP_SUCCESS,
        .fd = RM_MODULE_FILE,
        .off = table.calls || table.count == 1 ? RM_COMMAND_YIELD : RM_COMMAND_SLEEP,
        .len = rm_ring.cq_head,
    };
    rm_ring_publish();
}

int rm_dispatch_take_error(void)
{
    int error = table.error;

    table.error = 0;
    return error;
}
