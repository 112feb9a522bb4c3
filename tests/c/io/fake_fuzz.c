/*
 * A program does random I/O while another thread answers at random, and keeps corrupting the rings
 * and the pool. Each thread's choices follow from the seed; how they interleave does not. It is a
 * fake Linux, because a real one would carry out whatever a corrupt submission happened to say.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "fake.h"

#define ARENAS     4
#define PROMISES   8
#define MOST_BYTES 200

/* Linux's turns for each of the program's, and how far either may get ahead on a busy machine. */
#define PACE 4
#define LEAD 200

static atomic_bool is_over;
static atomic_ulong linux_turns, program_turns;
static _Thread_local unsigned short dice[3];

static uint32_t roll(uint32_t sides)
{
    return (uint32_t)nrand48(dice) % sides;
}

static void seed(unsigned long number, unsigned short thread)
{
    memcpy(dice, (unsigned short[]){thread, number, number >> 16}, sizeof dice);
}

static int32_t any_number(void)
{
    static const int32_t edges[] = {0, 0, 0, 0, -1, INT32_MAX, INT32_MIN, -RM_ERRNO_MAX - 1};

    return roll(2) ? edges[roll(8)] : (int32_t)roll(roll(2) ? 20 : MOST_BYTES + 20);
}

__attribute__((no_sanitize("address"))) static void *play_linux(void *number)
{
    volatile struct fake_rings *shared = rings;

    seed((uintptr_t)number, 1);
    for (; !is_over; linux_turns++) {
        while (linux_turns > PACE * program_turns + LEAD && !is_over)
            sched_yield();
        ((volatile int32_t *)pool)[roll(POOL_SIZE / 4)] = any_number();
        if (roll(16) == 0)
            ((volatile uint8_t *)shared)[roll(roll(32) ? sizeof *shared : 20)] = roll(256);
        if (shared->sq_tail - shared->sq_head > RM_SQ_ENTRIES)
            shared->sq_head = shared->sq_tail;
        if (shared->cq_tail - shared->cq_head > RM_CQ_ENTRIES / 2)
            shared->cq_tail = shared->cq_head;
        if (shared->sq_head == shared->sq_tail && roll(16))
            continue;
        uint32_t index = shared->sq_head == shared->sq_tail ? roll(64) : shared->sq_head++;
        volatile struct rm_cqe *cqe = &shared->cqes[shared->cq_tail % RM_CQ_ENTRIES];

        cqe->user_data = shared->sqes[index % RM_SQ_ENTRIES].user_data;
        cqe->res = any_number();
        cqe->flags = roll(64) ? 0 : roll(4);
        shared->cq_tail++;
    }
    return NULL;
}

/* What the program knows of an entry. Its index is the user data. */
static struct request {
    uint32_t outcomes_left;
    int most;
    char *buffer;
    size_t size;
    void *private; /* on the heap, where a write past its end or after its outcome is caught */
    struct rm_iovec iov[2];
} requests[RM_MAX_ENTRIES];

static struct {
    rm_promise handle;
    int most;
    void *private;
} promises[PROMISES];

static int arenas[ARENAS];
static unsigned long successes, lies, resets;

static void take_outcomes(void)
{
    struct rm_outcome outcome;

    while (rm_peek(&outcome) == 0) {
        CHECK(outcome.user_data < RM_MAX_ENTRIES);
        struct request *request = &requests[outcome.user_data];

        CHECK(request->outcomes_left > outcome.more);
        CHECK(outcome.result <= request->most && outcome.result >= -RM_ERRNO_MAX);
        successes += outcome.result >= 0;
        lies += outcome.result == -RM_EPROTO;
        resets += outcome.result == -RM_ECONNRESET;
        request->outcomes_left--;
        if (!outcome.more) {
            free(request->private);
            *request = (struct request){0};
        }
    }
}

static bool is_named_by_a_request(const char *buffer, size_t size)
{
    for (const struct request *each = requests; each < requests + RM_MAX_ENTRIES; each++)
        if (each->buffer && each->buffer < buffer + size && buffer < each->buffer + each->size)
            return true;
    return false;
}

static char *push(size_t size)
{
    char *buffer = rm_arena_push(arenas[roll(ARENAS)], size);

    /* If a request had these bytes, its answer has come and only waits to be taken. */
    if (buffer && is_named_by_a_request(buffer, size)) {
        take_outcomes();
        CHECK(!is_named_by_a_request(buffer, size));
    }
    return buffer;
}

static void *on_heap(struct request *request, size_t size)
{
    request->private = malloc(size);
    return request->private;
}

static void prepare_transfer(struct rm_entry *entry, struct request *request)
{
    request->most = (int)request->size;
    request->iov[0] = (struct rm_iovec){request->buffer, request->size - 1};
    request->iov[1] = (struct rm_iovec){request->buffer + request->size - 1, 1};
    if (roll(3) == 0)
        rm_prep_read(entry, 3, request->buffer, request->size, 0);
    else if (roll(2))
        rm_prep_writev(entry, 3, request->iov, 2, 0);
    else
        rm_prep_recvfrom(entry, 3, request->buffer, request->size, 0,
                         on_heap(request, sizeof(struct rm_address)));
}

static void prepare_other(struct rm_entry *entry, struct request *request)
{
    switch (roll(7)) {
    case 0:
        rm_prep_statx(entry, 3, "path", 0, 0, on_heap(request, sizeof(struct rm_statx)));
        break;
    case 1:
        rm_prep_pipe(entry, on_heap(request, 2 * sizeof(int)));
        break;
    case 2:
        rm_prep_getsockname(entry, 3, on_heap(request, sizeof(struct rm_address)));
        break;
    case 3:
        request->most = (int)request->size;
        rm_prep_getsockopt(entry, 3, 1, 1, on_heap(request, request->size), request->size);
        break;
    case 4:
        request->most = INT32_MAX;
        rm_prep_accept(entry, 3, on_heap(request, sizeof(struct rm_address)));
        break;
    case 5:
        request->most = INT32_MAX;
        request->outcomes_left = 1 + roll(5);
        rm_prep_multishot_accept(entry, 3, request->outcomes_left);
        break;
    default:
        rm_prep_renameat(entry, 3, "old", 3, "new", 0);
    }
}

static void add_request(void)
{
    size_t size = 1 + roll(MOST_BYTES);
    char *buffer = roll(2) ? push(size) : NULL;
    struct rm_entry *entry = rm_get_entry();
    struct request *request = requests;

    if (!entry)
        return;
    while (request->outcomes_left)
        CHECK(++request < requests + RM_MAX_ENTRIES);
    *request = (struct request){.outcomes_left = 1, .buffer = buffer, .size = size};
    rm_set_data(entry, request - requests);
    (buffer ? prepare_transfer : prepare_other)(entry, request);
    if (roll(8) == 0)
        rm_link(entry);
}

static rm_promise write_back(int size, void *bytes)
{
    return rm_promise_write(4, bytes, size, 0);
}

static void tend_promise(unsigned i)
{
    int result = 0;

    if (!promises[i].private) {
        promises[i].most = 1 + (int)roll(MOST_BYTES);
        promises[i].private = calloc(1, promises[i].most);

        rm_promise read = rm_promise_read((int)i, promises[i].private, promises[i].most, 0);

        promises[i].handle = rm_timeout(rm_then(read, write_back, promises[i].private), roll(2000));
    } else if (is_over || roll(32) == 0 || rm_promise_poll(promises[i].handle, &result)) {
        CHECK(result <= promises[i].most);
        rm_promise_drop(promises[i].handle);
        free(promises[i].private);
        promises[i].private = NULL;
    }
}

static void tend_arena(int *arena)
{
    if (roll(2) && rm_arena_pop(*arena, roll(2 * MOST_BYTES)) != -RM_EBADF)
        return;
    rm_arena_close(*arena);
    *arena = rm_arena_open(1 + roll(2 * KIB));
}

static void take_step(void)
{
    uint32_t choice = roll(1000);

    fake_time++;
    if (choice < 300)
        add_request();
    else if (choice < 500)
        rm_submit();
    else if (choice < 750)
        take_outcomes();
    else if (choice < 870)
        tend_promise(roll(PROMISES));
    else if (choice < 950)
        tend_arena(&arenas[roll(ARENAS)]);
    else if (choice < 980)
        rm_cancel(roll(RM_MAX_ENTRIES));
    else if (choice < 998)
        rm_print("text", 4);
    else
        attach_new_proxy();
}

/* Once a new proxy has come, nothing that the old one did may have cost the program anything. */
static void check_recovery(void)
{
    for (unsigned i = 0; i < PROMISES; i++)
        if (promises[i].private)
            tend_promise(i);
    for (unsigned i = 0; i < ARENAS; i++)
        rm_arena_close(arenas[i]);
    rm_submit();
    attach_new_proxy();
    for (int round = 0; round < 3; round++)
        take_outcomes();
    for (size_t i = 0; i < RM_MAX_ENTRIES; i++)
        CHECK_EQUAL(requests[i].outcomes_left, 0);
    CHECK(rm_arena_open(POOL_SIZE) > 0);
    check_nothing_is_held();
}

static unsigned long setting(const char *name)
{
    const char *text = getenv(name);

    return text ? strtoul(text, NULL, 10) : 0;
}

CASE(fuzz)
{
    unsigned long steps = setting("STEPS"), number = setting("SEED");
    pthread_t thread;

    start_with_pool();
    seed(number, 0);
    CHECK_EQUAL(pthread_create(&thread, NULL, play_linux, (void *)number), 0);
    for (unsigned long step = 0; step < steps; step++) {
        take_step();
        program_turns = step;
        while (linux_turns + LEAD < PACE * step)
            sched_yield();
    }
    is_over = true;
    pthread_join(thread, NULL);
    check_recovery();
    (void)fprintf(stderr, "successes=%lu lies=%lu resets=%lu\n", successes, lies, resets);
}
