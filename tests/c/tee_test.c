/* The enclave's side of a call, against a mailbox that lies, and changes while it is read. */
#include <ringmaster/tee.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>

#include "../../sdk/lib/kernel.h"
#include "../../sdk/lib/names.h"
#include "../../sdk/lib/shared.h"
#include "check.h"

#define CAPACITY (RM_PAGE_SIZE - RM_MAILBOX_OVERHEAD)
#define ROUNDS   50000
#define RACES    5000
#define SECRET   0xee

/* It comes from malloc, as does each call's memory, so that ASan sees any step outside. */
static struct rm_mailbox *mailbox;
static uint8_t *buffers;
static bool is_shared;
static int doorbells;
static volatile sig_atomic_t races;

int64_t rm_syscall(enum rm_syscall number, uint64_t x[RM_SYSCALL_REGISTERS])
{
    if (number == RM_SYS_WAKE_LINUX)
        return doorbells++, 0;
    CHECK_EQUAL(number, RM_SYS_DESCRIBE_REGION);
    if (x[0] > is_shared)
        return -RM_ENOENT;
    x[1] = x[0] ? RM_TAG_MAILBOX : 1;
    x[2] = RM_PAGE_SIZE;
    return 0;
}

int rm_linux_pages_map(uint64_t tag, size_t size, struct rm_linux_pages *region)
{
    CHECK(tag == RM_TAG_MAILBOX && size == RM_PAGE_SIZE);
    region->memory = (uint8_t *)mailbox;
    return 0;
}

int rm_look_up(enum rm_name kind, const char *name)
{
    (void)kind, (void)name;
    return -RM_ENOENT;
}

static void send_call(struct rm_mailed_call call)
{
    mailbox->call = call;
    mailbox->taken = mailbox->replied = mailbox->sent++;
}

static void check_reply(uint32_t result)
{
    CHECK_EQUAL(mailbox->replied, mailbox->sent);
    CHECK_EQUAL(mailbox->result, result);
    CHECK_EQUAL(doorbells, 1);
    doorbells = 0;
}

static void test_the_order_of_things(void)
{
    struct rm_tee_call call = {0};

    mailbox->sent = UINT32_MAX;
    send_call((struct rm_mailed_call){0});
    CHECK_EQUAL(rm_tee_receive(&call, NULL, 0), -RM_EAGAIN);
    CHECK_EQUAL(rm_tee_reply(&call, 0), -RM_EINVAL);
    is_shared = true;
    CHECK_EQUAL(rm_tee_receive(&call, NULL, 0), 0);
    CHECK_EQUAL(rm_tee_receive(&call, NULL, 0), -RM_EBUSY);
    CHECK_EQUAL(rm_tee_reply(&call, 7), 0);
    check_reply(7);
    CHECK_EQUAL(rm_tee_reply(&call, 0), -RM_EINVAL);
    CHECK_EQUAL(rm_tee_receive(&call, NULL, 0), -RM_EAGAIN);

    /* An earlier life has taken this one. */
    mailbox->taken = ++mailbox->sent;
    CHECK_EQUAL(rm_tee_receive(&call, NULL, 0), -RM_EAGAIN);
    check_reply(RM_TEE_TARGET_DEAD);
}

static void test_an_empty_buffer_needs_no_padding(void)
{
    struct rm_tee_call call;
    uint8_t memory[5];

    send_call((struct rm_mailed_call){.types = 0x55, .parameters = {{sizeof memory, 0}}});
    CHECK_EQUAL(rm_tee_receive(&call, memory, sizeof memory), 0);
    rm_tee_reply(&call, RM_TEE_SUCCESS);
    check_reply(RM_TEE_SUCCESS);
}

static uint32_t any_size(void)
{
    static const uint32_t edges[] = {0, CAPACITY, CAPACITY + 1, 1U << 31, UINT32_MAX};

    return random_below(8) ? random_below(CAPACITY / 2) >> random_below(8) : edges[random_below(5)];
}

static struct rm_mailed_call any_call(void)
{
    struct rm_mailed_call call = {.command = random_below(99), .session = random_below(99)};

    call.caller = (int32_t)random_below(RM_MOST_CALLERS + 3) - 2;
    for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++) {
        call.types |= random_below(8) << 4 * i;
        call.parameters[i].a = any_size();
        call.parameters[i].b = any_size();
    }
    if (random_below(16) == 0)
        call.types |= 1U << random_below(32);
    return call;
}

static uint32_t size_sent(const struct rm_mailed_call *sent, unsigned i)
{
    return RM_TEE_TYPE(sent->types, i) >= RM_TEE_BUFFER_IN ? sent->parameters[i].a : 0;
}

static int expected_status(const struct rm_mailed_call *sent, size_t room)
{
    uint64_t total = 0, end = 0;

    for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++) {
        if (RM_TEE_TYPE(sent->types, i) == 4 || RM_TEE_TYPE(sent->types, i) > 7)
            return -RM_EPROTO;
        total += size_sent(sent, i);
        if (size_sent(sent, i))
            end = (end + 7) / 8 * 8 + size_sent(sent, i);
    }
    if (sent->types > 0xffff || sent->caller < -1 || sent->caller >= RM_MOST_CALLERS ||
        total > CAPACITY)
        return -RM_EPROTO;
    return end > room ? -RM_EMSGSIZE : 0;
}

static void check_copy(const struct rm_tee_call *call, const struct rm_mailed_call *sent)
{
    static const uint8_t zeroes[CAPACITY];
    const uint8_t *from = buffers;

    CHECK(call->command == sent->command && call->types == sent->types);
    CHECK(call->session == sent->session && call->caller == sent->caller);
    for (unsigned i = 0; i < RM_TEE_PARAMETERS; from += size_sent(sent, i++)) {
        const struct rm_tee_parameter *each = &call->parameters[i];
        unsigned type = RM_TEE_TYPE(sent->types, i);
        bool has_value = type == RM_TEE_VALUE_IN || type == RM_TEE_VALUE_INOUT;

        CHECK_EQUAL(each->a, has_value ? sent->parameters[i].a : 0);
        CHECK_EQUAL(each->b, has_value ? sent->parameters[i].b : 0);
        CHECK_EQUAL(each->size, size_sent(sent, i));
        CHECK(!each->buffer == !each->size && (uintptr_t)each->buffer % 8 == 0);
        if (each->buffer)
            CHECK(!memcmp(each->buffer, type == RM_TEE_BUFFER_OUT ? zeroes : from, each->size));
    }
}

/* Only what a successful call gives as output may reach Linux, whatever the mailbox says now. */
static void check_outputs(struct rm_tee_call *call, const struct rm_mailed_call *sent)
{
    static uint8_t expected[CAPACITY];
    uint32_t result = random_below(4) ? RM_TEE_SUCCESS : RM_TEE_FAILED, reported = result;
    uint8_t *to = memcpy(expected, buffers, CAPACITY);

    for (unsigned i = 0; i < RM_TEE_PARAMETERS; to += size_sent(sent, i++)) {
        struct rm_tee_parameter *each = &call->parameters[i];

        if (each->buffer)
            memset(each->buffer, SECRET, each->size);
        each->size = random_below((uint32_t)each->size + 2);
        each->a = each->b = i + 1;
        if (RM_TEE_TYPE(sent->types, i) < RM_TEE_BUFFER_OUT || result != RM_TEE_SUCCESS)
            continue;
        if (each->size > size_sent(sent, i))
            reported = RM_TEE_SHORT_BUFFER;
        else
            memset(to, SECRET, each->size);
    }
    struct rm_mailed_call lie = mailbox->call = any_call();

    CHECK_EQUAL(rm_tee_reply(call, result), 0);
    check_reply(reported);
    CHECK(memcmp(buffers, expected, CAPACITY) == 0);
    for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++) {
        unsigned type = RM_TEE_TYPE(sent->types, i);

        if (type >= RM_TEE_BUFFER_OUT)
            lie.parameters[i].a = (uint32_t)call->parameters[i].size;
        else if (type & RM_TEE_IS_OUTPUT)
            lie.parameters[i].a = lie.parameters[i].b = i + 1;
    }
    CHECK(memcmp(&mailbox->call, &lie, sizeof lie) == 0);
}

static void test_any_call(void)
{
    static uint8_t noise[2 * CAPACITY];
    int served = 0;

    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_below(SECRET);
    for (int round = 0; round < ROUNDS; round++) {
        struct rm_mailed_call sent = any_call();
        struct rm_tee_call call;
        size_t room = 1 + random_below(2 * CAPACITY);
        void *memory = malloc(room);

        memcpy(buffers, noise + random_below(CAPACITY), CAPACITY);
        send_call(sent);
        int status = rm_tee_receive(&call, memory, room);

        CHECK_EQUAL(status, expected_status(&sent, room));
        if (status == 0) {
            check_copy(&call, &sent);
            check_outputs(&call, &sent);
            served++;
        } else {
            check_reply(status == -RM_EPROTO ? RM_TEE_BAD_PARAMETERS : RM_TEE_EXCESS_DATA);
        }
        free(memory);
    }
    CHECK(served > ROUNDS / 5 && served < ROUNDS * 4 / 5);
}

/* It stands in for another core, and can come between any two of the library's reads. */
static void meddle(int signal)
{
    (void)signal;
    mailbox->call.types = 0x7777;
    mailbox->call.parameters[races++ % RM_TEE_PARAMETERS].a = UINT32_MAX;
}

static void test_a_call_that_changes_under_the_reader(void)
{
    static const struct rm_mailed_call sent = {.types = 0x7653, .parameters = {{9, 9}, {9, 0}}};
    uint8_t *memory = malloc(16);
    struct rm_tee_call call;

    (void)signal(SIGALRM, meddle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (races < RACES) {
        send_call(sent);
        doorbells = 0;
        if (rm_tee_receive(&call, memory, 16) != 0)
            continue;
        for (unsigned i = 0; i < RM_TEE_PARAMETERS; i++)
            CHECK(call.parameters[i].size <= 9);
        CHECK_EQUAL(rm_tee_reply(&call, RM_TEE_SUCCESS), 0);
    }
    (void)signal(SIGALRM, SIG_IGN);
    free(memory);
}

int main(void)
{
    mailbox = calloc(1, RM_PAGE_SIZE);
    buffers = (uint8_t *)mailbox + RM_MAILBOX_OVERHEAD;
    test_the_order_of_things();
    test_an_empty_buffer_needs_no_padding();
    test_any_call();
    test_a_call_that_changes_under_the_reader();
}
