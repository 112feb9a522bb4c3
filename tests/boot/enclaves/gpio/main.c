/* Drives two spare pins of the secure GPIO bank, and exits with the levels that it reads back. */
#include <ringmaster.h>

int main(void)
{
    int bank = rm_device_open("gpio1");
    uint8_t levels = 0;

    rm_device_write(bank, (uint8_t[]){0x30, 0x10}, 2);
    rm_device_read(bank, &levels, 1);
    return levels & 0x30;
}
