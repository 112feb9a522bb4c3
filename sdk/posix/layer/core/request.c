#include "request.h"

#include <limits.h>

#include "../../../lib/pool.h"
#include "../../../lib/shared.h"
#include "enclave_limits.h"
#include "retry.h"
#include "thread.h"

#define REQUESTS         RM_DISPATCH_CAPACITY
#define MAX_CACHED       3
#define MAX_REQUEST_SIZE (128U << 10)

/* The rings and rm_print's page also count against the quota. */
#define NOT_IN_THE_POOL ((RM_RING_PAGES + 1) * RM_PAGE_SIZE)

uint32_t known_max_size;

static struct request requests[REQUESTS];
static unsigned high_water;
static struct request *unused;
/* These are unused too, but keep their small blocks for the next call. */
static struct request *cached;
static unsigned cached_count;

static uint64_t pool_size(void)
{
    return larger(limits()->shared_memory, NOT_IN_THE_POOL) - NOT_IN_THE_POOL;
}

uint32_t request_find_max_size(void)
{
    uint32_t size = PIPE_BUF;

    while (size < MAX_REQUEST_SIZE && 16UL * size <= pool_size())
        size *= 2;
    return size;
}

uint32_t max_queued_bytes(void)
{
    return (uint32_t)smaller(pool_size() / 3, 4UL * request_max_size());
}

static void push(struct request **list, struct request *request)
{
    request->next = *list;
    *list = request;
}

static struct request *pop(struct request **list)
{
    struct request *request = *list;

    *list = request->next;
    return request;
}

static void free_request(struct request *request)
{
    if (request->capacity)
        rm_pool_free(request->memory, request->capacity);
    push(&unused, request);
}

static int allocate(size_t size, struct request **result)
{
    uint32_t capacity = size ? SMALL_BLOCK : 0;
    void *memory = NULL;
    uint64_t address = 0;

    if (!unused && high_water == REQUESTS)
        return -ENOBUFS;
    while (capacity < size)
        capacity *= 2;
    int status = capacity ? rm_pool_alloc(capacity, &memory) : 0;

    if (status < 0)
        return status == -RM_EDQUOT ? -ENOBUFS : status;
    if (capacity)
        rm_buffers_translate(memory, capacity, &address);
    *result = unused ? pop(&unused) : &requests[high_water++];
    **result = (struct request){.memory = memory, .address = address, .capacity = capacity};
    return 0;
}

int request_try_alloc(size_t size, struct file *file, struct request **request)
{
    if (size <= SMALL_BLOCK && cached) {
        struct request *old = pop(&cached);

        *old = (struct request){
            .memory = old->memory, .address = old->address, .capacity = old->capacity};
        *request = old;
        cached_count--;
    } else {
        int status = size > INT32_MAX / 2 ? -ENOBUFS : allocate(size, request);

        if (status < 0)
            return status;
    }
    (*request)->file = file;
    if (file)
        file->refcount++;
    return 0;
}

bool requests_are_half_free(void)
{
    uint64_t count = 0, bytes = 0;

    for (unsigned i = 0; i < high_water; i++) {
        count += requests[i].file != NULL;
        bytes += requests[i].file ? requests[i].capacity : 0;
    }
    return count < REQUESTS / 2 && bytes < pool_size() / 2;
}

bool requests_shrink_cache(void)
{
    bool had_any = cached;

    for (; cached; cached_count--)
        free_request(pop(&cached));
    return had_any;
}

bool requests_will_be_freed(void)
{
    for (unsigned i = 0; i < high_water; i++)
        if (requests[i].is_abandoned ||
            (requests[i].thread && requests[i].thread != this_thread->id))
            return true;
    return false;
}

bool request_claim_files(struct request *request)
{
    request->new_files = NO_NEW_FILE;
    return request->proxy == current_proxy();
}

static void close_new_files(struct request *request)
{
    bool is_one = request->new_files == NEW_FILE_AS_RESULT;

    if (!request_claim_files(request))
        return;
    if (is_one) {
        close_handle(request->result);
        return;
    }
    const volatile int *ends = (const int *)(request->memory + sizeof(struct rm_call));

    close_handle(ends[0]);
    close_handle(ends[1]);
}

static inline void recycle(struct request *request)
{
    struct file *file = request->file;

    if (request->new_files && request->result >= 0)
        close_new_files(request);
    request->file = NULL;
    request->thread = 0;
    request->is_abandoned = request->needs_cancel = false;
    if (request->capacity == SMALL_BLOCK && cached_count < MAX_CACHED) {
        push(&cached, request);
        cached_count++;
    } else {
        free_request(request);
    }
    if (file)
        file_put(file);
}

static void on_complete(void *context, int result)
{
    struct request *request = context;

    request->is_in_flight = false;
    request->result = result;
    if (request->is_abandoned)
        recycle(request);
}

static int record_submission(struct request *request, int status)
{
    request->is_in_flight = status == 0;
    request->result = status < 0 ? status : -EINPROGRESS;
    return status;
}

int request_submit(struct request *request, struct rm_dispatch *what)
{
    what->handler = on_complete;
    what->context = request;
    return record_submission(request, rm_dispatch(what, 1));
}

int request_submit_linked(const struct rm_dispatch *first, struct request *request,
                          struct rm_dispatch *what)
{
    what->handler = on_complete;
    what->context = request;
    struct rm_dispatch chain[] = {*first, *what};

    chain[0].sqe.flags |= RM_SQE_LINK;
    return record_submission(request, rm_dispatch(chain, 2));
}

static void cancel(struct request *request)
{
    request->needs_cancel = rm_dispatch_cancel(request) == -RM_EAGAIN;
    retry_needed |= request->needs_cancel;
}

static void end_turn(const struct request *turn)
{
    struct request **link = &turn->file->turns;

    while (*link != turn)
        link = &(*link)->next;
    *link = turn->next;
}

void request_release(struct request *request)
{
    if (request->is_turn) {
        end_turn(request);
        return;
    }
    if (!request->is_in_flight) {
        recycle(request);
        return;
    }
    request->is_abandoned = true;
    if (!request->is_readahead && !request->runs_to_completion)
        cancel(request);
}

void requests_cancel_abandoned(void)
{
    for (unsigned i = 0; i < high_water; i++)
        if (requests[i].needs_cancel)
            cancel(&requests[i]);
}
