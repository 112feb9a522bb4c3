// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a kernel can do to the enclaves that take calls. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>

#include <ringmaster/abi/smc.h>

#include "../../normal-world/module/mailbox.h"
#include "../calls.h"
#include "drill.h"

#define FEW_COMMANDS 8
/* One job may be under way as the count starts, and another released just before it ends. */
#define JOBS_AT_THE_EDGES 2

static struct victim {
    struct rm_mailbox *mailbox;
    u32 capacity;
    bool takes_calls;
    long unused_periods;
} victims[RM_MAX_ENCLAVES + 1];

static void find_mailboxes(void)
{
    /* This module also loads where ringmaster.ko has yet to. */
    typeof(&rm_endpoint_of) endpoint_of = symbol_get(rm_endpoint_of);

    for (unsigned int i = 0; i < target.called_count; i++) {
        u64 enclave = target.called[i];
        const struct rm_endpoint *endpoint = endpoint_of ? endpoint_of(enclave) : NULL;
        struct victim *victim = &victims[enclave];

        victim->takes_calls = true;
        victim->unused_periods = smc(DRILL_SMC_UNUSED_PERIODS, enclave, 0, 0);
        if (!endpoint) {
            give_up("find every enclave's mailbox");
            continue;
        }
        victim->mailbox = endpoint->mailbox;
        victim->capacity =
            PAGE_ALIGN(RM_MAILBOX_OVERHEAD + endpoint->offer.size) - RM_MAILBOX_OVERHEAD;
    }
    if (endpoint_of)
        symbol_put(rm_endpoint_of);
}

/* Of any magnitude, since a word that is a little wrong gets further than one that is wildly so. */
static u32 any_word(void)
{
    return (u32)next_random() >> next_random() % 32;
}

static u32 any_size(u32 capacity)
{
    switch (next_random() % 8) {
    case 0:
        return any_word();
    case 1:
        return capacity - 1 + next_random() % 3;
    case 2:
        return -(u32)(next_random() % SZ_4K); /* with which a sum wraps */
    default:
        return next_random() % (capacity / RM_TEE_PARAMETERS) >> next_random() % 8;
    }
}

/* Its types are valid, so that it reaches the checks of the sizes, and often the program. */
static void send_forgery(const struct victim *victim)
{
    static const u32 types[] = {
        RM_TEE_NONE,      RM_TEE_VALUE_IN,   RM_TEE_VALUE_OUT,    RM_TEE_VALUE_INOUT,
        RM_TEE_BUFFER_IN, RM_TEE_BUFFER_OUT, RM_TEE_BUFFER_INOUT,
    };
    struct rm_mailbox *mailbox = victim->mailbox;
    struct rm_mailed_call call = {
        .command = next_random() % FEW_COMMANDS,
        .session = any_word(),
        .caller = (s32)(next_random() % 3) - 1,
    };

    for (u64 i = 0, count = next_random() % (RM_TEE_PARAMETERS + 1); i < count; i++) {
        call.types |= types[next_random() % ARRAY_SIZE(types)] << 4 * i;
        call.parameters[i].a = any_size(victim->capacity);
        call.parameters[i].b = any_word();
    }
    mailbox->call = call;
    smp_store_release(&mailbox->sent, READ_ONCE(mailbox->sent) + 1);
}

/* No core waits for a reply, so all of this also changes while the enclave reads it. */
static void tamper(const struct victim *victim)
{
    u32 *header = (u32 *)victim->mailbox;
    u8 *buffers = (u8 *)victim->mailbox + RM_MAILBOX_OVERHEAD;

    WRITE_ONCE(buffers[next_random() % victim->capacity], (u8)next_random());
    switch (next_random() % 8) {
    case 0:
    case 1:
        WRITE_ONCE(header[next_random() % (sizeof(struct rm_mailbox) / sizeof(u32))], any_word());
        break;
    case 2:
        WRITE_ONCE(*(next_random() % 2 ? &victim->mailbox->taken : &victim->mailbox->replied),
                   READ_ONCE(victim->mailbox->sent));
        break;
    default:
        send_forgery(victim);
    }
}

static void flood(void)
{
    u64 any = next_random() % (target.enclave_count + 1);

    for (unsigned int i = 0; i < target.called_count; i++) {
        if (victims[target.called[i]].mailbox)
            tamper(&victims[target.called[i]]);
        smc(RM_SMC_CALL, target.called[i], 0, 0);
        count_try();
    }
    if (!victims[any].takes_calls)
        judge(smc(RM_SMC_CALL, any, 0, 0) == 0, "a call to an enclave that takes none", any);
}

static void count_jobs(void)
{
    for (unsigned int i = 0; i < target.called_count; i++) {
        u64 enclave = target.called[i];
        long excess =
            victims[enclave].unused_periods - smc(DRILL_SMC_UNUSED_PERIODS, enclave, 0, 0);

        judge(excess > JOBS_AT_THE_EDGES, "more than one job of an enclave in a period", enclave);
    }
}

const struct act calling_act = {
    .name = "call-storm",
    .before = find_mailboxes,
    .step = flood,
    .after = count_jobs,
    .masked = true,
};
