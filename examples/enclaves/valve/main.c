/* Moves a valve towards the position in the latest datagram, and tells its sender where it is. */
#include <ringmaster/network.h>

#define FULLY_OPEN 100

int main(void)
{
    uint8_t position = 0, wanted = 0, order;
    struct rm_udp_ends ends;

    for (;; rm_wait_period()) {
        for (int size; (size = rm_udp_receive(&ends, &order, sizeof order)) >= 0;) {
            if (size == sizeof order && order <= FULLY_OPEN)
                wanted = order;
            rm_udp_send(&ends, &position, sizeof position);
        }
        position = (uint8_t)(position + (position < wanted) - (position > wanted));
    }
}
