/* Reads a dose from Linux, and endorses it only if it is a safe one. */
#include <ringmaster/channel.h>

#define LARGEST_DOSE '5'

static struct rm_completion await(void)
{
    struct rm_completion done;

    while (rm_next_completion(&done) != 0)
        rm_wait_period();
    return done;
}

int main(void)
{
    int dose = rm_channel_open("dose");

    while (rm_submit_share(1, 0) != 0)
        rm_wait_period();
    void *shared = await().memory;

    for (;; rm_wait_period()) {
        if (!shared || rm_submit_read(0, shared, 1, 0, 0) != 0 || await().result != 1)
            continue;
        /* Linux can change it at any moment, so it is read once. */
        char order = *(volatile char *)shared;

        if (order >= '0' && order <= LARGEST_DOSE)
            rm_channel_send(dose, &(uint8_t){(uint8_t)(order - '0')}, 1);
    }
}
