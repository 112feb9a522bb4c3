/* Measures how long after each release it starts. */
#include <ringmaster/atomic.h>

#include "../common.h"

int main(int argc, char **argv)
{
    uint64_t latency = 0;
    int undeclared = rm_atomic_begin();

    for (uint64_t job = 1;; job++) {
        rm_wait_period();
        uint64_t now = rm_now_ns();
        struct rm_stats stats = rm_get_stats();

        latency = larger(latency, now - stats.release_ns);
        spin_for(50 * US); /* so that whoever it preempts can tell */
        if (job % 200 == 0)
            say("%s: latency=%lu response=%lu misses=%lu undeclared=%d\n", argv[argc - 1], latency,
                stats.worst_response_ns, stats.misses, undeclared);
    }
}
