/* Puts the latest dose on six pins, and reports what they read. QEMU has no patient. */
#include <ringmaster/channel.h>

int main(void)
{
    int pins = rm_device_open("gpio1");
    int dose = rm_channel_open("dose");
    int vitals = rm_channel_open("vitals");

    for (uint8_t rate = 0;; rm_wait_period()) {
        uint8_t reading;

        rm_channel_receive(dose, &rate, 1, NULL);
        rm_device_write(pins, (uint8_t[]){0xfc, (uint8_t)(rate << 2)}, 2);
        if (rm_device_read(pins, &reading, 1) == 1)
            rm_channel_send(vitals, &reading, 1);
    }
}
