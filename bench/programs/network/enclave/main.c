#include <ringmaster/network.h>

#include "../work.h"

static struct rm_udp_ends ends;

static void take(struct message *message)
{
    while (rm_udp_receive(&ends, message, sizeof *message) < 0)
        rm_wait_period();
}

static void give(const struct message *message, size_t size)
{
    while (rm_udp_send(&ends, message, size) < 0)
        rm_wait_period();
}

static uint64_t now(void)
{
    return rm_now_ns();
}

int main(void)
{
    work();
}
