/* What the pool asks of Linux, and when. */
#include "../../../sdk/lib/waiting.h"
#include "fake.h"

static size_t expected;

static void ask_at_the_first_chance(void)
{
    proxy_attached = false;
    rm_before_waiting();
    proxy_attached = true;
    rm_before_waiting();
    rm_before_waiting();
    CHECK_EQUAL(take_submission().len, expected);
    CHECK(!has_submission());
}

CASE(the_first_request_is_early_and_follows_the_environment)
{
    static const struct {
        const char *setting;
        size_t quota, expected;
    } table[] = {
        {NULL, MIB, 16 * KIB},
        {NULL, 20 * KIB, 8 * KIB},
        {NULL, 4 * KIB, 4 * KIB},
        {"100KiB", MIB, 128 * KIB},
        {"2MiB", 9 * MIB, 2 * MIB},
        {"8192", MIB, 8 * KIB},
        {"1B", MIB, 4 * KIB},
        {"lots", MIB, 16 * KIB},
        {"99999999999999999999MiB", 3 * MIB, 2 * MIB},
    };

    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        start_linux_with(table[i].quota);
        pool_setting = table[i].setting;
        expected = table[i].expected;
        live(ask_at_the_first_chance);
    }
}

static void take_two_regions(void)
{
    for (int i = 0; i < 2; i++) {
        CHECK_EQUAL(rm_arena_open(POOL_SIZE), -RM_EAGAIN);
        serve_pool();
        CHECK(rm_arena_open(POOL_SIZE) > 0);
    }
}

static void take_them_again(void)
{
    struct rm_completion done;

    /* The last life's proxy may still be writing to them. */
    CHECK_EQUAL(rm_arena_open(1), -RM_EAGAIN);
    attach_new_proxy();
    CHECK_EQUAL(rm_submit_share(POOL_SIZE, 0), 0);
    complete(take_submission().user_data, -RM_EDQUOT);
    CHECK(rm_next_completion(&done) == 0 && done.result == -RM_EDQUOT);
    for (int i = 0; i < 2; i++)
        CHECK(rm_arena_open(POOL_SIZE) > 0);
    CHECK_EQUAL(rm_arena_open(1), -RM_EDQUOT);
    CHECK(!has_submission());
}

CASE(a_later_life_has_the_same_regions)
{
    start_linux_with(2 * POOL_SIZE);
    live(take_two_regions);
    live(take_them_again);
}

CASE(a_region_whose_answer_was_lost_is_found)
{
    start_linux_with(POOL_SIZE);
    CHECK_EQUAL(rm_arena_open(POOL_SIZE), -RM_EAGAIN);

    struct rm_sqe request = take_submission();
    char *memory = grant(&request, request.len);

    attach_new_proxy();
    CHECK(rm_arena_push(rm_arena_open(POOL_SIZE), 1) == memory);
}

CASE(after_a_refusal_or_a_lie_the_pool_asks_for_less)
{
    start_linux_with(MIB);
    CHECK_EQUAL(rm_arena_open(1), -RM_EAGAIN);
    complete(take_submission().user_data, -RM_ENOMEM);
    CHECK_EQUAL(rm_arena_open(1), -RM_EAGAIN);
    complete(take_submission().user_data, 0);
    CHECK_EQUAL(rm_arena_open(1), -RM_EAGAIN);
    CHECK_EQUAL(serve_pool(), RM_PAGE_SIZE);
    CHECK(rm_arena_open(1) > 0);
}
