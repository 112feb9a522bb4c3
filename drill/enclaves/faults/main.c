/* For calibration: faults as its budget ends, with more frames than the kernel records. */
#include <ringmaster.h>

#define BUDGET_NS      401000 /* as the composer gives it */
#define DEPTH          24
#define LAST_MOMENT_NS 15000

static const volatile int *volatile nothing;

// NOLINTNEXTLINE(misc-no-recursion): the frames are its purpose
static __attribute__((noinline)) int descend(int depth)
{
    volatile int kept = depth;

    if (depth > 0)
        return descend(depth - 1) + kept;
    while (rm_job_time_ns() < BUDGET_NS - LAST_MOMENT_NS) {
    }
    return *nothing;
}

int main(int argc, char **argv)
{
    rm_wait_period();
    return descend(DEPTH);
}
