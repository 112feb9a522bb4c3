/* The library's state is global, so each case runs in a process of its own. */
#include <ringmaster.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../sdk/lib/print.h"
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
    rings.sq_flags = RM_SQ_NEED_WAKEUP;
    rm_submit_close(3, 0);
    CHECK_EQUAL(doorbells, 1);
}

static void a_stalled_linux_fills_the_table_but_printing_has_its_slot(void)
{
    for (unsigned i = 0; i < PROGRAM_SLOTS; i++)
        CHECK_EQUAL(rm_submit_close(3, i), 0);
    CHECK_EQUAL(rm_submit_close(3, 0), -RM_EAGAIN);
    CHECK_EQUAL(rm_print("x", 1), 1);
    CHECK_EQUAL(rings.sq_tail, RM_SQ_ENTRIES);
}

static void a_flood_costs_one_look(void)
{
    rings.cq_tail = RM_CQ_ENTRIES;
    CHECK_EQUAL(rm_next_completion(&done), -RM_EPROTO);
    CHECK_EQUAL(rings.cq_head, 1);
    rings.cq_tail = 1000;
    rings.sq_head = 1000;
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
        struct rm_sqe sqe = rings.sqes[random_below(RM_SQ_ENTRIES)];

        ((uint8_t *)&rings)[random_below(sizeof rings)] = random_below(256);
        if (random_below(8) == 0) {
            rings.sq_head = rings.sq_tail - random_below(80);
            rings.cq_tail = rings.cq_head + random_below(140);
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
    };

    proxy_attached = true;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        int status = -1;

        if (fork() == 0) {
            cases[i]();
            _exit(0);
        }
        wait(&status);
        CHECK_EQUAL(status, 0);
    }
    return 0;
}
