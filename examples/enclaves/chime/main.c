/* Prints each second that the clock's driver has queued. */
#include <ringmaster.h>
#include <ringmaster/region.h>

int main(void)
{
    struct rm_queue ticks;

    if (rm_queue_open(&ticks, "ticks", sizeof(uint32_t)) < 0)
        return 1;
    for (unsigned count = 1;; rm_wait_period()) {
        const uint32_t *tick = rm_queue_peek(&ticks, NULL);

        if (tick && rm_printf("tick %u: the clock says %02u:%02u:%02u\n", count, *tick / 3600 % 24,
                              *tick / 60 % 60, *tick % 60) > 0) {
            rm_queue_release(&ticks);
            count++;
        }
    }
}
