#include "request.h"

#include <limits.h>

#include "../../lib/pool.h"
#include "../../lib/shared.h"
#include "file.h"
#include "reading.h"
#include "writing.h"

#define REQUESTS     RM_DISPATCH_CAPACITY
#define MOST_KEPT    3
#define LARGEST_MOVE (128U << 10)

/* The rings, and the page for rm_print. */
#define NOT_IN_THE_POOL ((RM_RING_PAGES + 1) * RM_PAGE_SIZE)

bool requests_are_owed;

static struct request requests[REQUESTS];
static unsigned ever_used;
static struct request *unused;
static struct request *kept; /* unused too, and each with a small block */
static unsigned kept_count;

static uint64_t pool_size(void)
{
    return larger(limits()->shared_memory, NOT_IN_THE_POOL) - NOT_IN_THE_POOL;
}

uint32_t request_largest(void)
{
    static uint32_t size;

    if (!size)
        for (size = PIPE_BUF; size < LARGEST_MOVE && 16UL * size <= pool_size();)
            size *= 2;
    return size;
}

uint32_t request_backlog(void)
{
    return (uint32_t)smaller(pool_size() / 3, 4UL * request_largest());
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

static void give_back(struct request *request)
{
    if (request->room)
        rm_pool_give(request->memory, request->room);
    push(&unused, request);
}

static int take_new(size_t size, struct request **result)
{
    uint32_t room = size ? SMALL_BLOCK : 0;
    void *memory = NULL;
    uint64_t address = 0;

    if (!unused && ever_used == REQUESTS)
        return -ENOBUFS;
    while (room < size)
        room *= 2;
    int status = room ? rm_pool_take(room, &memory) : 0;

    if (status < 0)
        return status == -RM_EDQUOT ? -ENOBUFS : status;
    if (room)
        rm_buffers_translate(memory, room, &address);
    *result = unused ? pop(&unused) : &requests[ever_used++];
    **result = (struct request){.memory = memory, .address = address, .room = room};
    return 0;
}

int request_try(size_t size, struct file *file, struct request **request)
{
    if (size <= SMALL_BLOCK && kept) {
        struct request *old = pop(&kept);

        *old = (struct request){.memory = old->memory, .address = old->address, .room = old->room};
        *request = old;
        kept_count--;
    } else {
        int status = size > INT32_MAX / 2 ? -ENOBUFS : take_new(size, request);

        if (status < 0)
            return status;
    }
    (*request)->file = file;
    if (file)
        file->holds++;
    return 0;
}

bool requests_are_plentiful(void)
{
    uint64_t count = 0, bytes = 0;

    for (unsigned i = 0; i < ever_used; i++) {
        count += requests[i].file != NULL;
        bytes += requests[i].file ? requests[i].room : 0;
    }
    return count < REQUESTS / 2 && bytes < pool_size() / 2;
}

static bool make_room(void)
{
    bool has_made_room = reading_forget_guesses(NULL) || kept;

    for (; kept; kept_count--)
        give_back(pop(&kept));
    return has_made_room;
}

static bool will_have_room(void)
{
    for (unsigned i = 0; i < ever_used; i++)
        if (requests[i].is_abandoned)
            return true;
    return !writing_is_idle();
}

int request_take(size_t least, size_t wish, struct file *file, struct request **request)
{
    for (;;) {
        int status = request_try(wish, file, request);

        if (status != -ENOBUFS && status != -EAGAIN)
            return status;
        if (status == -ENOBUFS && wish / 2 >= larger(least, SMALL_BLOCK)) {
            wish /= 2;
            continue;
        }
        if (status == -ENOBUFS && make_room())
            continue;
        if (status == -ENOBUFS && !will_have_room())
            return status;
        if ((status = call_wait()) < 0)
            return status;
    }
}

void request_ignore(void *context, int result)
{
    (void)context;
    (void)result;
}

bool request_claim_files(struct request *request)
{
    request->new_files = NO_NEW_FILE;
    return request->proxy == rm_proxy_number();
}

static void close_new_files(struct request *request)
{
    bool is_one = request->new_files == NEW_FILE_AS_RESULT;

    if (!request_claim_files(request))
        return;
    if (is_one) {
        file_discard(request->result);
        return;
    }
    const volatile int *ends = (const int *)(request->memory + sizeof(struct rm_call));

    file_discard(ends[0]);
    file_discard(ends[1]);
}

static void recycle(struct request *request)
{
    struct file *file = request->file;

    if (request->new_files && request->result >= 0)
        close_new_files(request);
    request->file = NULL;
    request->is_abandoned = request->needs_cancel = false;
    if (request->room == SMALL_BLOCK && kept_count < MOST_KEPT) {
        push(&kept, request);
        kept_count++;
    } else {
        give_back(request);
    }
    if (file)
        file_let_go(file);
}

static void land(void *context, int result)
{
    struct request *request = context;

    request->is_flying = false;
    request->result = result;
    if (request->is_abandoned)
        recycle(request);
}

static int note_sending(struct request *request, int status)
{
    request->is_flying = status == 0;
    request->result = status < 0 ? status : -EINPROGRESS;
    return status;
}

int request_send(struct request *request, struct rm_dispatch *what)
{
    what->handler = land;
    what->context = request;
    return note_sending(request, rm_dispatch(what, 1));
}

int request_send_after(const struct rm_dispatch *first, struct request *request,
                       struct rm_dispatch *what)
{
    what->handler = land;
    what->context = request;
    struct rm_dispatch chain[] = {*first, *what};

    chain[0].sqe.flags |= RM_SQE_LINK;
    return note_sending(request, rm_dispatch(chain, 2));
}

static void cancel(struct request *request)
{
    request->needs_cancel = rm_dispatch_cancel(request) == -RM_EAGAIN;
    requests_are_owed |= request->needs_cancel;
}

void request_release(struct request *request)
{
    if (!request->is_flying) {
        recycle(request);
        return;
    }
    request->is_abandoned = true;
    if (!request->is_a_guess)
        cancel(request);
}

void requests_cancel_abandoned(void)
{
    for (unsigned i = 0; i < ever_used; i++)
        if (requests[i].needs_cancel)
            cancel(&requests[i]);
}
