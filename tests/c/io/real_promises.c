#include <fcntl.h>
#include <unistd.h>

#include "real.h"

static int ends[2];

static rm_promise add_one(int result, void *runs)
{
    ++*(int *)runs;
    return rm_promise_value(result + 1);
}

static rm_promise negate(int result, void *context)
{
    return rm_promise_value(-result);
}

static rm_promise blocked_read(void *to)
{
    CHECK_EQUAL(pipe(ends), 0);
    return rm_promise_read(ends[0], to, 1, RM_CURRENT_OFFSET);
}

static void check_pending(rm_promise promise)
{
    int result;

    for (int i = 0; i < 10; i++) {
        CHECK(!rm_promise_poll(promise, &result));
        rm_wait_period();
    }
}

static rm_promise write_greeting(int fd, void *file)
{
    *(int *)file = fd;
    return rm_promise_write(fd, "hello", 5, 0);
}

static rm_promise read_greeting(int size, void *file)
{
    return rm_promise_read(*(int *)file, (int *)file + 1, 16, 1);
}

CASE(steps_follow_one_another)
{
    int state[5];
    rm_promise opened =
        rm_promise_entry(PREPARE(0, openat, RM_AT_FDCWD, "file", RM_O_RDWR | RM_O_CREAT, 0600));
    rm_promise all = rm_then(rm_then(opened, write_greeting, state), read_greeting, state);

    CHECK_EQUAL(await(opened), -RM_EBADF);
    CHECK_EQUAL(await(all), 4);
    CHECK_TEXT(state + 1, "ello");
    CHECK_EQUAL(await(all), -RM_EBADF);
    check_quiet();
    check_nothing_is_held();
}

CASE(an_error_skips_to_the_step_that_takes_it)
{
    int runs = 0;
    rm_promise failed = rm_then(rm_promise_entry(PREPARE(0, close, 999)), add_one, &runs);

    CHECK_EQUAL(await(rm_then(rm_always(failed, negate, NULL), add_one, &runs)), RM_EBADF + 1);
    CHECK_EQUAL(await(rm_always(rm_then(-RM_EIO, add_one, &runs), negate, NULL)), RM_EIO);
    CHECK_EQUAL(runs, 1);
    check_nothing_is_held();
}

static rm_promise count_up(int result, void *limit)
{
    rm_promise next = rm_promise_value(result + 1);

    return result + 1 == *(int *)limit ? next : rm_then(next, count_up, limit);
}

CASE(an_endless_chain_takes_bounded_room_and_time)
{
    CHECK_EQUAL(await(count_up(0, &(int){500})), 500);
    CHECK_EQUAL(await(rm_timeout(count_up(0, &(int){-1}), 5 * MS)), -RM_ETIMEDOUT);
    check_nothing_is_held();
}

CASE(the_pool_of_promises_is_bounded)
{
    rm_promise last = 0;

    for (int i = 0; i < RM_MAX_PROMISES; i++)
        last = rm_promise_value(i);
    CHECK_EQUAL(rm_promise_entry(PREPARE(0, mkdirat, RM_AT_FDCWD, "never", 0700)), -RM_ENOBUFS);
    CHECK_EQUAL(rm_then(last, negate, NULL), -RM_ENOBUFS);
    CHECK_EQUAL(await(last), -RM_EBADF);
    CHECK_EQUAL(await(rm_promise_value(3)), 3);
    check_quiet();
    CHECK_EQUAL(access("never", F_OK), -1);
}

CASE(only_an_entry_on_its_own_is_promised)
{
    rm_link(PREPARE(1, nop));
    CHECK_EQUAL(rm_promise_entry(PREPARE(0, nop)), -RM_EINVAL);
    CHECK_EQUAL(rm_promise_entry(PREPARE(0, multishot_accept, 999, 2)), -RM_EINVAL);
    CHECK_EQUAL(rm_promise_entry(NULL), -RM_ENOBUFS);
    CHECK_EQUAL(await(rm_promise_entry(PREPARE(0, nop))), 0);
    CHECK_EQUAL(rm_peek(&(struct rm_outcome){0}), -RM_EAGAIN);
    CHECK_EQUAL(next_outcome().user_data, 1);
    check_nothing_is_held();
}

CASE(a_timeout_ends_the_whole_chain)
{
    char byte = 0;
    int runs = 0;
    uint64_t start = rm_now_ns();
    rm_promise chain = rm_timeout(rm_then(blocked_read(&byte), add_one, &runs), 20 * MS);

    CHECK_EQUAL(await(rm_timeout(chain, RM_NEVER)), -RM_ETIMEDOUT);
    CHECK(rm_now_ns() - start >= 20 * MS);
    CHECK_EQUAL(write(ends[1], "x", 1), 1);
    check_quiet();
    CHECK(byte == 0 && runs == 0);
    CHECK_EQUAL(await(rm_always(rm_timeout(blocked_read(&byte), MS), negate, NULL)), RM_ETIMEDOUT);
    /* Only cancelling can end that read, and free its entry. */
    for (int i = 0; i < RM_MAX_ENTRIES; i++)
        while (!rm_get_entry())
            rm_promise_poll(0, &runs);
}

static rm_promise read_briefly(int result, void *byte)
{
    return rm_timeout(blocked_read(byte), MS);
}

CASE(a_steps_own_timeout_holds)
{
    CHECK_EQUAL(await(rm_then(rm_promise_value(0), read_briefly, &(char){0})), -RM_ETIMEDOUT);
}

static rm_promise drop_own_chain(int result, void *chain)
{
    rm_promise_drop(*(rm_promise *)chain);
    return rm_promise_value(1);
}

static rm_promise return_own_chain(int result, void *chain)
{
    return *(rm_promise *)chain;
}

CASE(a_step_cannot_break_its_own_chain)
{
    static rm_promise chain;

    chain = rm_then(rm_then(rm_promise_value(0), drop_own_chain, &chain), negate, NULL);
    CHECK_EQUAL(await(chain), -RM_EBADF);
    chain = rm_always(rm_then(rm_promise_value(0), return_own_chain, &chain), negate, NULL);
    CHECK_EQUAL(await(chain), RM_EBADF);
    check_nothing_is_held();
}

static bool open_among(int first, int count)
{
    while (count && fcntl(first + count - 1, F_GETFD) < 0)
        count--;
    return count;
}

CASE(with_16_shared_what_a_dropped_promise_opens_is_closed)
{
    int lowest = dup(0), unseen[2] = {-1, -1}, result;

    close(lowest);
    rm_arena_close(open_arena(1));
    rm_promise_drop(rm_promise_entry(PREPARE(0, pipe, unseen)));

    rm_promise file = rm_promise_entry(PREPARE(0, openat, RM_AT_FDCWD, ".", 0, 0));
    rm_promise arena = rm_promise_arena(4 * KIB);

    /* The arena needs all of the pool, so it comes only after both have been answered. */
    for (int probe = 1; probe > 0; rm_arena_close(probe)) {
        rm_wait_period();
        rm_promise_poll(0, &result);
        probe = rm_arena_open(1);
    }
    CHECK(open_among(lowest, 3));
    rm_promise_drop(file);
    rm_promise_drop(arena);
    while (open_among(lowest, 3))
        check_quiet();
    CHECK_EQUAL(unseen[0], -1);
    CHECK(rm_arena_open(4 * KIB) > 0);
}

CASE(with_16_shared_a_write_waits_for_memory_and_an_entry)
{
    int fd = create("file"), arena = open_arena(4 * KIB), results[1];

    for (int i = 0; i < RM_MAX_ENTRIES; i++)
        PREPARE(0, nop);

    rm_promise written = rm_promise_write(fd, "late", 4, 0);

    check_pending(written);
    for (int i = 0; i < RM_MAX_ENTRIES; i++)
        gather(results, 1);
    check_pending(written);

    rm_promise next = rm_promise_arena(4 * KIB);

    check_pending(next);
    CHECK_EQUAL(await(rm_promise_arena(8 * KIB)), -RM_EDQUOT);
    rm_arena_close(arena);
    CHECK_EQUAL(await(written), 4);
    CHECK(rm_arena_push(await(next), 4 * KIB));
}

CASE(with_16_shared_long_writes_go_in_pieces_and_in_order)
{
    static char sent[100 * KIB], received[sizeof sent];
    const size_t half = sizeof sent / 2;

    for (size_t i = 0; i < sizeof sent; i++)
        sent[i] = (char)random_below(256);
    int stream = create("stream"), placed = create("placed");
    rm_promise first = rm_promise_write(stream, sent, half, RM_CURRENT_OFFSET);
    rm_promise second = rm_promise_write(stream, sent + half, half, RM_CURRENT_OFFSET);

    CHECK_EQUAL(await(rm_promise_write(placed, sent, half, 7)), half);
    CHECK(await(second) == (int)half && await(first) == (int)half);
    CHECK_EQUAL(pread(stream, received, sizeof received, 0), sizeof sent);
    CHECK_EQUAL(memcmp(sent, received, sizeof sent), 0);
    CHECK_EQUAL(pread(placed, received, sizeof received, 7), half);
    CHECK_EQUAL(memcmp(sent, received, half), 0);
    CHECK_EQUAL(await(rm_promise_read(stream, received, half, 1)), 4 * KIB);
    CHECK_EQUAL(memcmp(sent + 1, received, 4 * KIB), 0);
    check_nothing_is_held();
}
