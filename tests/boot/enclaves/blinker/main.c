/* Drives the pins of gpio0, and counts the periods in which they didn't stay as it had left them.
 */
#include "../common.h"

int main(void)
{
    int gpio = rm_device_open("gpio0");
    unsigned disturbed = 0;

    for (unsigned period = 1;; period++) {
        uint8_t wanted[] = {0xf0, (uint8_t)(period << 4)}, levels;

        rm_device_write(gpio, wanted, sizeof wanted);
        rm_wait_period();
        rm_device_read(gpio, &levels, 1);
        disturbed += (levels & 0xf0) != wanted[1];
        if (period % 10 == 0)
            say("blinker: periods=%u disturbed=%u\n", period, disturbed);
    }
}
