/* Uses each kind of device on the Raspberry Pi's header, and says what came back on uart0. */
#include "../common.h"

#define THERMOMETER 0x48
#define NOBODY      0x21
#define READ_ID     0x9f

static void tell(const char *name, uint64_t value)
{
    char line[64];
    int length = snprintf(line, sizeof line, "%s: value=%lu\n", name, value);

    for (int sent = 0; sent < length;)
        sent += rm_device_write(rm_device_open("uart0"), line + sent, (size_t)(length - sent));
}

static uint32_t drive(uint32_t outputs, uint32_t levels)
{
    int gpio = rm_device_open("gpio");

    rm_device_write(gpio, (uint32_t[]){outputs, levels}, 2 * sizeof levels);
    rm_device_read(gpio, &levels, sizeof levels);
    return levels;
}

static uint64_t flash_id(void)
{
    int spi = rm_device_open("spi0");
    uint8_t bytes[] = {0, READ_ID, 0, 0, 0};

    rm_device_write(spi, bytes, sizeof bytes);
    while (!rm_device_read(spi, bytes, 4))
        rm_wait_period();
    rm_device_write(spi, &(uint8_t){0}, 1);
    return (uint64_t)bytes[1] << 16 | (uint64_t)bytes[2] << 8 | bytes[3];
}

/* The status, and then each byte received. */
static uint64_t transfer(const uint8_t *request, size_t size)
{
    int i2c = rm_device_open("i2c1");
    uint8_t reply[16] = {RM_I2C_BUSY};
    uint64_t received = 0;

    rm_device_write(i2c, request, size);
    while (reply[0] == RM_I2C_BUSY)
        for (int count = rm_device_read(i2c, reply, sizeof reply), i = 1; i < count; i++)
            received = received << 8 | reply[i];
    return (uint64_t)reply[0] << 32 | received;
}

int main(void)
{
    uint64_t random;

    tell("some-pins", drive(1 << 17 | 1 << 27, 1 << 27));
    tell("all-pins", drive(~0U, ~0U));
    tell("flash", flash_id());
    tell("set-limit", transfer((uint8_t[]){THERMOMETER << 1, 3, 0x12, 0x30}, 4));
    tell("limit", transfer((uint8_t[]){THERMOMETER << 1 | 1, 2}, 2));
    tell("nobody", transfer((uint8_t[]){NOBODY << 1, 0}, 2) >> 32);
    tell("random", rm_random(&random, sizeof random) >= 0);
    return 0;
}
