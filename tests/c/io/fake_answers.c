/* A Linux that lies, stalls, or is replaced. */
#include "../../../sdk/lib/dispatch.h"
#include "fake.h"

#define SUBMIT(...) (PREPARE(0, __VA_ARGS__), submitted())

static struct rm_outcome outcome;

static struct rm_sqe submitted(void)
{
    CHECK_EQUAL(rm_submit(), 0);
    return take_submission();
}

static int result_of(struct rm_sqe sqe, int32_t answer)
{
    complete(sqe.user_data, answer);
    CHECK_EQUAL(rm_peek(&outcome), 0);
    return outcome.result;
}

static char *buffer(size_t size)
{
    return rm_arena_push(rm_arena_open(size), size);
}

static void *argument(struct rm_sqe sqe, int index)
{
    return in_pool(((struct rm_call *)in_pool(sqe.addr))->arguments[index]);
}

CASE(results_beyond_the_buffers_are_errors)
{
    start_with_pool();
    char *bytes = buffer(16);
    struct rm_iovec iov[] = {{bytes, 3}, {bytes, 4}};
    struct rm_msghdr message = {NULL, iov, 2, 0};

    for (int excess = 0; excess <= 1; excess++) {
        int expected = excess ? -RM_EPROTO : 7;

        CHECK_EQUAL(result_of(SUBMIT(read, 3, bytes, 7, 0), 7 + excess), expected);
        CHECK_EQUAL(result_of(SUBMIT(send, 3, bytes, 7, 0), 7 + excess), expected);
        CHECK_EQUAL(result_of(SUBMIT(writev, 3, iov, 2, 0), 7 + excess), expected);
        CHECK_EQUAL(result_of(SUBMIT(recvmsg, 3, &message, 0), 7 + excess), expected);
        CHECK_EQUAL(result_of(SUBMIT(recvfrom, 3, bytes, 7, 0, NULL), 7 + excess), expected);
    }
    CHECK_EQUAL(result_of(SUBMIT(close, 3), 1), -RM_EPROTO);
    CHECK_EQUAL(result_of(SUBMIT(close, 3), -RM_ERRNO_MAX - 1), -RM_EPROTO);
    CHECK_EQUAL(result_of(SUBMIT(poll, 3, RM_POLLIN), RM_POLLOUT), -RM_EPROTO);

    struct rm_sqe accept = SUBMIT(accept, 3, NULL);

    rings->cqes[rings->cq_tail++ % RM_CQ_ENTRIES] =
        (struct rm_cqe){accept.user_data, 4, RM_CQE_MORE};
    CHECK_EQUAL(rm_peek(&outcome), 0);
    CHECK(outcome.result == -RM_EPROTO && !outcome.more);
}

CASE(impossible_structures_are_errors_and_are_not_copied)
{
    struct rm_address address = {0};
    struct rm_statx status = {0};
    int ends[2] = {0}, value = 0;

    start_with_pool();
    struct rm_sqe sqe = SUBMIT(accept, 3, &address);

    ++*(uint32_t *)in_pool(sqe.off);
    CHECK_EQUAL(result_of(sqe, 4), -RM_EPROTO);

    sqe = SUBMIT(recvfrom, 3, NULL, 0, 0, &address);
    ++((uint32_t *)in_pool(sqe.addr))[2];
    CHECK_EQUAL(result_of(sqe, 0), -RM_EPROTO);

    sqe = SUBMIT(getpeername, 3, &address);
    *(uint32_t *)argument(sqe, 2) = UINT32_MAX;
    CHECK_EQUAL(result_of(sqe, 0), -RM_EPROTO);

    sqe = SUBMIT(getsockopt, 3, 1, 1, &value, sizeof value);
    ++*(uint32_t *)argument(sqe, 4);
    CHECK_EQUAL(result_of(sqe, 0), -RM_EPROTO);

    sqe = SUBMIT(pipe, ends);
    memcpy(argument(sqe, 0), (int[]){4, -1}, sizeof ends);
    CHECK_EQUAL(result_of(sqe, 0), -RM_EPROTO);

    sqe = SUBMIT(statx, 3, "", 0, 0, &status);
    *(struct rm_statx *)in_pool(sqe.off) = (struct rm_statx){.stx_size = UINT64_MAX};
    CHECK_EQUAL(result_of(sqe, 0), -RM_EPROTO);
    CHECK(!address.size && !ends[0] && !status.stx_size);
    CHECK(rm_arena_open(POOL_SIZE) > 0);
}

CASE(a_forged_or_replayed_completion_matches_nothing)
{
    start_with_pool();
    struct rm_sqe first = SUBMIT(nop);

    CHECK_EQUAL(result_of(first, 0), 0);
    struct rm_sqe second = SUBMIT(nop);

    for (unsigned i = 0; i < RM_CQ_ENTRIES; i++)
        complete(first.user_data, 0);
    uint32_t head = rings->cq_head;

    CHECK_EQUAL(rm_peek(&outcome), -RM_EPROTO);
    CHECK_EQUAL(rings->cq_head, head + 1);
    rings->cq_tail = rings->cq_head;
    CHECK_EQUAL(rm_peek(&outcome), -RM_EAGAIN);
    complete(second.user_data, -RM_EIO);
    CHECK_EQUAL(result_of(second, 0), -RM_EIO);
    CHECK_EQUAL(rm_peek(&outcome), -RM_EPROTO);
}

CASE(a_round_trip_makes_no_system_call)
{
    start_with_pool();
    system_calls = 0;
    CHECK_EQUAL(result_of(SUBMIT(openat, 3, "file", 0, 0), 4), 4);
    CHECK_EQUAL(result_of(SUBMIT(read, 4, buffer(9), 9, 0), 9), 9);
    CHECK_EQUAL(rm_peek(&outcome), -RM_EAGAIN);
    CHECK_EQUAL(system_calls, 0);
}

CASE(entries_wait_for_the_proxy_and_for_sound_rings)
{
    start_linux_with(POOL_SIZE);
    proxy_attached = false;
    PREPARE(0, close, 3);
    CHECK_EQUAL(rm_submit(), -RM_EAGAIN);
    proxy_attached = true;
    rings->sq_head = 1000;
    CHECK_EQUAL(rm_submit(), -RM_EPROTO);
    rings->sq_head = 0;
    CHECK_EQUAL(rm_peek(&outcome), -RM_EAGAIN);
    CHECK_EQUAL(result_of(take_submission(), 0), 0);
}

CASE(a_small_entry_does_not_take_the_memory_that_a_large_one_awaits)
{
    static char long_path[RM_PATH_MAX];

    start_with_pool();
    CHECK(buffer(POOL_SIZE / 2) && buffer(POOL_SIZE / 4));
    int last = rm_arena_open(1);

    memset(long_path, 'x', sizeof long_path - 1);
    PREPARE(0, mkdirat, 3, long_path, 0);
    PREPARE(1, mkdirat, 4, "short", 0);
    CHECK_EQUAL(rm_submit(), -RM_EDQUOT);
    CHECK(!has_submission());
    rm_arena_close(last);
    CHECK_EQUAL(rm_submit(), -RM_EDQUOT);
    CHECK_EQUAL(result_of(take_submission(), 0), 0);
    CHECK_EQUAL(outcome.user_data, 0);
    CHECK_EQUAL(take_submission().fd, 4);
}

CASE(a_new_proxy_gets_no_descriptor_of_the_old)
{
    int results[3], result;

    start_with_pool();
    PREPARE(0, close, 3);
    PREPARE(1, close, 4);
    complete(submitted().user_data, 0);
    PREPARE(2, close, 5);
    rm_promise write = rm_promise_write(6, "x", 1, 0);

    attach_new_proxy();
    /* It is printing that notices. */
    CHECK_EQUAL(rm_print("x", 1), 1);
    CHECK_EQUAL(take_submission().fd, 1);
    rm_submit();
    for (int i = 0; i < 3; i++) {
        CHECK_EQUAL(rm_peek(&outcome), 0);
        results[outcome.user_data] = outcome.result;
    }
    CHECK(results[0] == 0 && results[1] == -RM_ECONNRESET && results[2] == -RM_ECONNRESET);
    CHECK(rm_promise_poll(write, &result) && result == -RM_ECONNRESET);
    CHECK(!has_submission());
    CHECK_EQUAL(result_of(SUBMIT(openat, 3, "file", 0, 0), 4), 4);
}

CASE(memory_stays_taken_after_a_timeout_until_linux_answers)
{
    static char private[POOL_SIZE];
    int result;

    start_with_pool();
    rm_promise read = rm_timeout(rm_promise_read(3, private, sizeof private, 0), 10);

    fake_time += 9;
    CHECK(!rm_promise_poll(read, &result));
    struct rm_sqe sqe = take_submission();

    fake_time++;
    CHECK(rm_promise_poll(read, &result) && result == -RM_ETIMEDOUT);
    struct rm_sqe cancel = take_submission();

    CHECK(cancel.opcode == RM_OP_ASYNC_CANCEL && cancel.addr == sqe.user_data);
    complete(cancel.user_data, 0);
    CHECK_EQUAL(rm_arena_open(1), -RM_EDQUOT);
    memset(pool, 'x', POOL_SIZE);
    complete(sqe.user_data, POOL_SIZE);
    CHECK(rm_arena_open(POOL_SIZE) > 0);
    CHECK_EQUAL(private[0], 0);
    check_nothing_is_held();
}

static void count(void *counter, int result)
{
    *(int *)counter += result == -RM_ECONNRESET;
}

CASE(dispatch_takes_all_or_none_and_can_always_cancel)
{
    static struct rm_dispatch requests[RM_DISPATCH_CAPACITY];
    int resets = 0;

    start_linux_with(0);
    for (size_t i = 0; i < RM_DISPATCH_CAPACITY; i++)
        requests[i] = (struct rm_dispatch){.handler = count, .context = &resets};
    requests[1].call = &(struct rm_call){0};
    CHECK_EQUAL(rm_dispatch(requests, 2), -RM_EFAULT);
    requests[1].call = NULL;
    CHECK_EQUAL(rm_dispatch(requests, RM_DISPATCH_CAPACITY - 1), 0);
    CHECK_EQUAL(rm_dispatch(requests, 2), -RM_EAGAIN);
    requests[0].sqe.flags = RM_SQE_LINK | RM_SQE_SKIP_SUCCESS;
    CHECK_EQUAL(rm_dispatch(requests, 1), 0);
    CHECK_EQUAL(rings->sqes[RM_DISPATCH_CAPACITY - 1].flags, 0);
    CHECK_EQUAL(rings->sq_tail, RM_DISPATCH_CAPACITY);
    CHECK_EQUAL(rm_dispatch_cancel(requests), -RM_ENOENT);
    CHECK_EQUAL(rm_dispatch_cancel(&resets), 0);
    attach_new_proxy();
    rm_dispatch_collect();
    CHECK_EQUAL(resets, RM_DISPATCH_CAPACITY);
}
