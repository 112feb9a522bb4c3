/* Takes alarms in the middle of loops that hold values in every register. */
#include "../../fp_pattern.h"
#include "../common.h"

#define SPINS  50000
#define ROUNDS 10

#define EACH_REGISTER(instructions)                                                                \
    ".irp n,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,"             \
    "30\n" instructions "\n.endr\n"

static volatile uint64_t alarms, rang_at;

static unsigned general_changes(uint64_t seed, uint64_t spins)
{
    __asm__ volatile(
        EACH_REGISTER("add x\\n, %1, #\\n") "1: subs %0, %0, #1\nb.ne 1b\n" EACH_REGISTER(
            "sub x\\n, x\\n, #\\n\ncmp x\\n, %1\ncinc %0, %0, ne")
        : "+&r"(spins)
        : "r"(seed)
        : "cc", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
          "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",
          "x28", "x30");
    return (unsigned)spins;
}

static void spoil_registers(int signal)
{
    rang_at = rm_now_ns();
    alarms += signal == RM_SIGALRM;
    general_changes(7000, 1);
    fp_changes(7, 1);
}

static void interrupt_loops(void)
{
    uint64_t changes = 0, inside = 0, latest = 0;

    for (unsigned round = 0; round < 2 * ROUNDS; round++) {
        rm_wait_period();
        uint64_t due = rm_now_ns() + 200 * US + round * US;

        rm_set_alarm(due);
        changes += round % 2 ? fp_changes(1, SPINS) : general_changes(1000, SPINS);
        inside += alarms == round + 1 && rang_at >= due;
        latest = larger(latest, rang_at - due);
    }
    say("loops: inside=%lu changes=%lu latest=%lu\n", inside, changes, latest);
}

static void mask_and_cancel(void)
{
    rm_wait_period();
    alarms = 0;
    rm_mask_signals(1U << RM_SIGALRM);
    rm_set_alarm(rm_now_ns() + 100 * US);
    spin_for(300 * US);
    uint64_t masked = alarms;
    uint32_t mask = rm_mask_signals(0);
    uint64_t unmasked = alarms;

    rm_set_alarm(rm_now_ns() + 100 * US);
    rm_set_alarm(RM_NEVER);
    spin_for(300 * US);
    say("masking: masked=%lu mask=%u unmasked=%lu cancelled=%lu\n", masked, mask, unmasked,
        alarms - unmasked);
}

static void sleep_until_alarm(void)
{
    rm_wait_event(0); /* takes the earlier signals' event */
    uint64_t due = rm_now_ns() + 47 * MS;

    alarms = 0;
    rm_set_alarm(due);
    int events = rm_wait_event(RM_NEVER);

    say("sleep: events=%d alarms=%lu late=%ld\n", events, alarms,
        (int64_t)(rm_get_stats().release_ns - due));
}

int main(void)
{
    rm_on_signal(RM_SIGALRM, spoil_registers);
    interrupt_loops();
    mask_and_cancel();
    sleep_until_alarm();
    return 0;
}
