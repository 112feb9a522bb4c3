/* The library's state is global, so each case runs in a process of its own. */
#include <ringmaster.h>
#include <string.h>

#include "check.h"
#include "fake_linux.h"

#define PROGRAM_SLOTS (RM_SQ_ENTRIES - 1)

static struct rm_completion done;

static char *serve_share(size_t size)
{
    struct rm_sqe request = take_submission();
    char *memory = grant(&request, size);

    complete(request.user_data, 0);
    return memory;
}

static char *shared_page(void)
{
    CHECK_EQUAL(rm_submit_share(1, 0), 0);
    char *memory = serve_share(RM_PAGE_SIZE);

    CHECK_EQUAL(rm_next_completion(&done), 0);
    CHECK(done.memory == memory);
    return memory;
}

static void nothing_waits_for_the_proxy(void)
{
    proxy_attached = false;
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EAGAIN);
    CHECK_EQUAL(rm_next_completion(&done), -RM_EAGAIN);
}

static void a_layout_outside_the_page_is_refused(void)
{
    rings_layout.cqes = RM_PAGE_SIZE - 16;
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EPROTO);
    rings_layout.cqes = 64;
    rings_layout.sq_tail = RM_PAGE_SIZE;
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EPROTO);
}

static void pointers_are_translated_or_refused(void)
{
    char *page = shared_page();

    CHECK_EQUAL(rm_submit_write(1, page + 96, 4000, 0, 0), 0);
    CHECK_EQUAL(take_submission().addr, PROXY_ADDRESS + 96);
    CHECK_EQUAL(rm_submit_write(1, page + 96, 4001, 0, 0), -RM_EFAULT);
    CHECK_EQUAL(rm_submit_read(1, page, 1 + (1UL << 32), 0, 0), -RM_EFAULT);
    CHECK_EQUAL(rm_submit_open("/private", 0, 0, 0), -RM_EFAULT);
    CHECK(!has_submission());
}

static void each_submission_completes_once(void)
{
    CHECK_EQUAL(rm_submit_close(3, 77), 0);
    uint64_t ticket = take_submission().user_data;

    complete(0, 0);
    complete(77, 0);
    complete(ticket + RM_SQ_ENTRIES, 0);
    complete(ticket, -RM_EBADF);
    complete(ticket, 0);
    for (int forged = 0; forged < 3; forged++)
        CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    CHECK_EQUAL(rm_next_completion(&done), 0);
    CHECK_EQUAL(done.user_data, 77);
    CHECK_EQUAL(done.result, -RM_EBADF);
    /* The replay must not complete the request that now has the slot. */
    CHECK_EQUAL(rm_submit_close(3, 78), 0);
    CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    CHECK_EQUAL(rm_next_completion(&done), -RM_EAGAIN);
}

static void impossible_results_are_errors(void)
{
    char *page = shared_page();

    rm_submit_read(3, page, 10, 0, 0);
    complete(take_submission().user_data, 11);
    rm_submit_close(3, 0);
    complete(take_submission().user_data, INT32_MIN);
    rm_submit_share(2 * RM_PAGE_SIZE, 0);
    complete(take_submission().user_data, 0);
    rm_submit_share(2 * RM_PAGE_SIZE, 0);
    serve_share(RM_PAGE_SIZE);
    for (int i = 0; i < 4; i++) {
        CHECK_EQUAL(rm_next_completion(&done), 0);
        CHECK_EQUAL(done.result, -RM_EPROTO);
        CHECK(!done.memory);
    }
}

static void only_a_sleeping_poller_is_woken(void)
{
    rm_submit_close(3, 0);
    CHECK_EQUAL(doorbells, 0);
    rings->sq_flags = RM_SQ_NEED_WAKEUP;
    rm_submit_close(3, 0);
    CHECK_EQUAL(doorbells, 1);
}

static void a_stalled_linux_fills_the_table_but_printing_has_its_slot(void)
{
    for (unsigned i = 0; i < PROGRAM_SLOTS; i++)
        CHECK_EQUAL(rm_submit_close(3, i), 0);
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EAGAIN);
    CHECK_EQUAL(rm_print("x", 1), 1);
    CHECK_EQUAL(rings->sq_tail, RM_SQ_ENTRIES);
}

static void a_flood_costs_one_look(void)
{
    rings->cq_tail = RM_CQ_ENTRIES;
    CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    CHECK_EQUAL(rings->cq_head, 1);
    rings->cq_tail = 1000;
    rings->sq_head = 1000;
    CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EPROTO);
}

static void text_arrives_in_order_through_short_writes(void)
{
    char received[64] = "";

    proxy_attached = false;
    CHECK_EQUAL(rm_printf("one %d ", 1), 6);
    proxy_attached = true;
    CHECK_EQUAL(rm_print("two ", 4), 4);
    CHECK(has_submission());

    for (int step = 0; rm_print_flush(); step++) {
        struct rm_sqe write = take_submission();
        uint32_t count = write.len < 3 ? write.len : 3;

        if (step % 3 == 1) {
            complete(write.user_data, step % 2 ? -RM_EINTR : -RM_EAGAIN);
            continue;
        }
        strncat(received, output_page + (write.addr - PROXY_ADDRESS), count);
        if (step == 0)
            rm_print("three", 5);
        complete(write.user_data, (int32_t)count);
    }
    CHECK_EQUAL(strcmp(received, "one 1 two three"), 0);
    CHECK_EQUAL(rm_next_completion(&done), -RM_EAGAIN);
}

static void text_is_queued_whole_or_not_at_all(void)
{
    static const char text[RM_PRINT_CAPACITY + 1];

    proxy_attached = false;
    CHECK_EQUAL(rm_print(text, sizeof text), -RM_EMSGSIZE);
    CHECK_EQUAL(rm_print(text, RM_PRINT_CAPACITY - 2), RM_PRINT_CAPACITY - 2);
    CHECK_EQUAL(rm_printf("%d", 123), -RM_EAGAIN);
    CHECK_EQUAL(rm_printf("%d", 12), 2);
    proxy_attached = true;
    CHECK(rm_print_flush());
    complete(take_submission().user_data, -RM_EBADF);
    CHECK(!rm_print_flush());
}

static void corruption_never_invents_a_completion(void)
{
    char *page = shared_page();
    unsigned submitted = 0;
    unsigned completed = 0;

    for (int step = 0; step < 200000; step++) {
        struct rm_sqe sqe = rings->sqes[random_below(RM_SQ_ENTRIES)];

        ((uint8_t *)rings)[random_below(sizeof *rings)] = random_below(256);
        if (random_below(8) == 0) {
            rings->sq_head = rings->sq_tail - random_below(80);
            rings->cq_tail = rings->cq_head + random_below(140);
        }
        complete(sqe.user_data, (int32_t)random_below(40) - 10);
        submitted += rm_submit_read(3, page, 16, 0, 5) == 0;
        if (rm_next_completion(&done) == 0) {
            CHECK(++completed <= submitted);
            CHECK(done.user_data == 5 && done.result <= 16);
        }
    }
    CHECK(completed > PROGRAM_SLOTS);
}

static void check_completion(uint64_t user_data, int32_t result)
{
    CHECK_EQUAL(rm_next_completion(&done), 0);
    CHECK_EQUAL(done.user_data, user_data);
    CHECK_EQUAL(done.result, result);
}

static void a_new_proxy_resets_only_what_the_old_left_unanswered(void)
{
    char *page = shared_page();

    for (unsigned i = 1; i <= 3; i++)
        CHECK_EQUAL(rm_submit_read(3, page, 10, 0, i), 0);
    uint64_t unanswered = take_submission().user_data;

    complete(take_submission().user_data, 7);
    CHECK_EQUAL(rm_proxy_number(), 1);
    attach_new_proxy();
    check_completion(2, 7);
    check_completion(1, -RM_ECONNRESET);
    check_completion(3, -RM_ECONNRESET);
    CHECK_EQUAL(rm_next_completion(&done), -RM_EAGAIN);
    CHECK_EQUAL(rm_proxy_number(), 2);
    CHECK(!has_submission());

    CHECK_EQUAL(rm_submit_read(3, page, 10, 0, 4), 0);
    complete(unanswered, 1);
    complete(take_submission().user_data, 9);
    CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    check_completion(4, 9);
}

/* Plays a proxy that writes up to `most` bytes of the next submission. */
static void serve_write(char *received, uint32_t most)
{
    struct rm_sqe write = take_submission();
    uint32_t count = write.len < most ? write.len : most;

    strncat(received, output_page + (write.addr - PROXY_ADDRESS), count);
    complete(write.user_data, (int32_t)count);
}

static void text_is_neither_lost_nor_doubled_by_new_proxies(void)
{
    static char sent[16384], received[sizeof sent];

    for (int line = 0; line < 2000; line++) {
        int length = snprintf(sent + strlen(sent), 8, "%d ", line);

        CHECK_EQUAL(rm_printf("%d ", line), length);
        if (has_submission() && random_below(3))
            serve_write(received, 1 + random_below(40));
        if (random_below(4) == 0)
            attach_new_proxy();
    }
    while (rm_print_flush())
        serve_write(received, 40);
    CHECK_EQUAL(strcmp(received, sent), 0);
    CHECK(rm_proxy_number() > 100);
}

static void a_false_hint_costs_one_system_call_and_no_request(void)
{
    CHECK_EQUAL(rm_submit_close(3, 1), 0);
    uint64_t ticket = take_submission().user_data;

    rings->notes.replaced = true;
    for (unsigned i = 0; i < RM_CQ_ENTRIES; i++)
        complete(0, 0);
    system_calls = 0;
    CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    CHECK_EQUAL(system_calls, 1);
    CHECK_EQUAL(rings->cq_head, 2);

    rings->cq_tail = rings->cq_head;
    complete(ticket, 0);
    check_completion(1, 0);
    CHECK_EQUAL(rm_proxy_number(), 1);
}

static void print_last_words(void)
{
    CHECK_EQUAL(rm_print("old ", 4), 4);
}

static void wait_for_new_rings(void)
{
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EAGAIN);
    CHECK_EQUAL(rm_proxy_number(), 0);
    CHECK(rings->notes.orphaned && doorbells);
    CHECK_EQUAL(rings->sq_tail, 1);
    attach_new_proxy();
    CHECK_EQUAL(rm_submit_close(3, 5), 0);
    complete(take_submission().user_data, 0);
    check_completion(5, 0);
    CHECK_EQUAL(rm_proxy_number(), 2);
}

static void a_restarted_enclave_orphans_its_rings(void)
{
    live(print_last_words);
    live(wait_for_new_rings);
}

static void print_before_the_old_proxy_has_gone(void)
{
    char received[16] = "";

    CHECK_EQUAL(rm_print("new", 3), 3);
    serve_write(received, 4);
    attach_new_proxy();
    while (rm_print_flush())
        serve_write(received, 4);
    CHECK_EQUAL(strcmp(received, "old new"), 0);
}

static void a_restarted_enclave_leaves_its_last_words_alone(void)
{
    live(print_last_words);
    live(print_before_the_old_proxy_has_gone);
}

static void fill_two_pages(void)
{
    for (int i = 0; i < 2; i++)
        memset(shared_page(), 0xa5, RM_PAGE_SIZE);
}

static void reuse_two_pages(void)
{
    static const char zeros[RM_PAGE_SIZE];
    char *pages[2];

    CHECK_EQUAL(rm_submit_share(2 * RM_PAGE_SIZE, 0), 0);
    serve_share(2 * RM_PAGE_SIZE);
    check_completion(0, 0);
    for (unsigned i = 0; i < 2; i++)
        CHECK_EQUAL(rm_submit_share(RM_PAGE_SIZE, i), 0);
    CHECK(!has_submission());
    for (unsigned i = 0; i < 2; i++) {
        check_completion(i, 0);
        pages[i] = done.memory;
        CHECK_EQUAL(memcmp(pages[i], zeros, RM_PAGE_SIZE), 0);
    }
    CHECK(pages[0] != pages[1]);
    /* None is left over, so this one comes from Linux. */
    shared_page();
}

static void leftover_regions_are_used_again_and_zeroed(void)
{
    live(fill_two_pages);
    attach_new_proxy();
    live(reuse_two_pages);
}

static void submit_a_ringful(void)
{
    for (unsigned i = 0; i < PROGRAM_SLOTS; i++)
        CHECK_EQUAL(rm_submit_close(3, 0), 0);
}

static void no_ticket_repeats_in_a_later_life(void)
{
    uint64_t tickets[4 * PROGRAM_SLOTS];

    for (unsigned count = 0; count < sizeof tickets / sizeof *tickets; count++) {
        if (!has_submission()) {
            attach_new_proxy();
            live(submit_a_ringful);
        }
        tickets[count] = take_submission().user_data;
        for (unsigned i = 0; i < count; i++)
            CHECK(tickets[i] != tickets[count]);
    }
}

int main(void)
{
    static void (*const cases[])(void) = {
        nothing_waits_for_the_proxy,
        a_layout_outside_the_page_is_refused,
        pointers_are_translated_or_refused,
        each_submission_completes_once,
        impossible_results_are_errors,
        only_a_sleeping_poller_is_woken,
        a_stalled_linux_fills_the_table_but_printing_has_its_slot,
        a_flood_costs_one_look,
        text_arrives_in_order_through_short_writes,
        text_is_queued_whole_or_not_at_all,
        corruption_never_invents_a_completion,
        a_new_proxy_resets_only_what_the_old_left_unanswered,
        text_is_neither_lost_nor_doubled_by_new_proxies,
        a_false_hint_costs_one_system_call_and_no_request,
        a_restarted_enclave_orphans_its_rings,
        a_restarted_enclave_leaves_its_last_words_alone,
        leftover_regions_are_used_again_and_zeroed,
        no_ticket_repeats_in_a_later_life,
    };

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_linux();
        live(cases[i]);
    }
    return 0;
}
