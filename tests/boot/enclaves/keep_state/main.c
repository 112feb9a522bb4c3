/* Holds values of its own in registers and memory, across many preemptions. */
#include "../../fp_pattern.h"
#include "../common.h"

static volatile uint64_t mine;

int main(int argc, char **argv)
{
    uint64_t seed = number(argv[argc - 1]);
    uint64_t inherited;
    uint64_t thread_pointer;
    unsigned changes = 0;

    __asm__ volatile("fmov %0, d31" : "=r"(inherited));
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(seed));
    mine = seed;
    for (unsigned round = 1;; round++) {
        changes += fp_changes(seed, 1000000);
        __asm__ volatile("mrs %0, tpidr_el0" : "=r"(thread_pointer));
        changes += (thread_pointer != seed) + (mine != seed);
        if (round % 4 == 0)
            rm_printf("%s: changes=%u inherited=%lu preemptions=%lu address=%lu\n", argv[0],
                      changes, inherited, rm_get_stats().overruns, (uintptr_t)&mine);
        rm_wait_period();
    }
}
