/* In QEMU, an output that is high makes an edge when it becomes an input. */
#include "../common.h"

#define PIN 0x10

int main(void)
{
    int bank = rm_device_open("gpio1");
    uint8_t levels;

    rm_device_write(bank, (uint8_t[]){PIN, PIN}, 2);
    int before = rm_wait_event(rm_now_ns() + 30 * MS);
    uint64_t release = rm_get_stats().release_ns;

    rm_device_write(bank, (uint8_t[]){0, 0}, 2);
    int edge = rm_wait_event(RM_NEVER);
    uint64_t gap = rm_get_stats().release_ns - release;

    rm_device_read(bank, &levels, 1);
    int after = rm_wait_event(rm_now_ns() + 30 * MS);

    say("edge: before=%d edge=%d gap=%lu after=%d\n", before, edge, gap, after);
    return 0;
}
