/* Answers a line on its UART with that line and its pins' levels. */
#include <fcntl.h>
#include <unistd.h>

#include "../check.h"

int main(void)
{
    int uart = rm_device_open("uart1"), pins = rm_device_open("gpio1");
    int file = open("/dev/uart1", O_WRONLY);
    char line[32] = "";
    uint8_t levels;

    for (size_t size = 0; !strchr(line, '\n');) {
        CHECK(rm_wait_event(RM_NEVER) == RM_EVENT_INPUT);
        size += (size_t)rm_device_read(uart, line + size, sizeof line - 1 - size);
    }
    CHECK(rm_device_write(pins, (uint8_t[]){0x0f, 0xff}, 2) == 2);
    do
        CHECK(rm_device_read(pins, &levels, 1) == 1);
    while (levels < 0x10);
    return dprintf(file, "%02x %s", levels, line) < 0;
}
