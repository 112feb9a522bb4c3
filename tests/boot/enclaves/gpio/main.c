/* Drives two spare pins and the two that stop the machine, and exits with the levels it reads. */
#include <ringmaster.h>

int main(void)
{
    int bank = rm_device_open("gpio1");
    uint8_t levels = 0;

    rm_device_write(bank, (uint8_t[]){0x33, 0x13}, 2);
    rm_device_read(bank, &levels, 1);
    return levels & 0x33;
}
