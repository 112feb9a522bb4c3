/* With `atomic: 400us`: looks for gaps in its own sections, and overstays one now and then. */
#include <ringmaster/atomic.h>

#include "../common.h"

static uint64_t longest_gap_in(uint64_t time)
{
    uint64_t gap = 0;

    for (uint64_t last = rm_now_ns(), end = last + time; last < end;) {
        uint64_t now = rm_now_ns();

        gap = larger(gap, now - last);
        last = now;
    }
    return gap;
}

int main(int argc, char **argv)
{
    uint64_t inside = 0;
    uint64_t outside = 0;
    uint64_t whole = 0;

    for (uint64_t job = 1;; job++) {
        rm_wait_period();
        rm_atomic_begin();
        inside = larger(inside, longest_gap_in(300 * US));
        whole += rm_atomic_end() == 0;
        outside = larger(outside, longest_gap_in(300 * US));
        if (job % 20)
            continue;
        rm_wait_period();
        rm_atomic_begin();
        int nested = rm_atomic_begin();

        spin_for(450 * US);
        int overstayed = rm_atomic_end();
        int late;

        while ((late = rm_atomic_begin()) == 0)
            rm_atomic_end();
        say("%s: jobs=%lu whole=%lu inside=%lu outside=%lu nested=%d overstayed=%d late=%d\n",
            argv[argc - 1], job, whole, inside, outside, nested, overstayed, late);
    }
}
