/*
 * Runs one of the secure OS's UART drivers on the host, against a model in QEMU:
 *   uart_host SOCKET DRIVER BASE CLOCK
 * SOCKET is a descriptor that speaks QEMU's test protocol. Each line of the input is a command.
 */
#include <string.h>

#include "check.h"
#include "drivers/device.h"
#include "drivers/mmio.h"

extern const struct driver ns16550_driver, ns16550_32_driver, ns16550_spaced_driver,
    imx_uart_driver, cadence_uart_driver;

static int qemu;
static FILE *replies;

static uint32_t ask(const char *command, uintptr_t address, const uint32_t *value)
{
    char reply[80];

    CHECK(dprintf(qemu, value ? "%s 0x%lx 0x%x\n" : "%s 0x%lx\n", command, address,
                  value ? *value : 0) > 0);
    CHECK(fgets(reply, sizeof reply, replies) && strncmp(reply, "OK", 2) == 0);
    return (uint32_t)strtoul(reply + 2, NULL, 0);
}

uint32_t mmio_read(uintptr_t address)
{
    return ask("readl", address, NULL);
}

uint8_t mmio_read_byte(uintptr_t address)
{
    return (uint8_t)ask("readb", address, NULL);
}

void mmio_write(uintptr_t address, uint32_t value)
{
    ask("writel", address, &value);
}

void mmio_write_byte(uintptr_t address, uint8_t value)
{
    ask("writeb", address, &(uint32_t){value});
}

static const struct driver *driver_named(const char *name)
{
    static const char *const names[] = {"ns16550", "ns16550-32", "ns16550-spaced", "imx-uart"};
    static const struct driver *const drivers[] = {&ns16550_driver, &ns16550_32_driver,
                                                   &ns16550_spaced_driver, &imx_uart_driver};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return drivers[i];
    return &cadence_uart_driver;
}

static void obey(const struct device *device, char *command)
{
    uint8_t bytes[RM_DEVICE_CHUNK];
    char *rest = command + 1;

    if (*command == 'w') {
        printf("%zu\n", device->driver->write(device, (uint8_t *)rest, strlen(rest) - 1));
    } else if (*command == 'r') {
        int count = (int)device->driver->read(device, bytes, sizeof bytes);

        printf("%.*s\n", count, bytes);
    } else if (*command == 'l') {
        uint32_t rate = (uint32_t)strtoul(rest, &rest, 0);

        printf("%d\n", device->driver->set_line(device, rate, strtoul(rest, NULL, 0)));
    } else {
        printf("%d %d %u\n", device->driver->has_input(device), device->driver->is_sending(device),
               device->line->found);
    }
    CHECK(fflush(stdout) == 0);
}

int main(int argc, char **argv)
{
    struct line line = {0};
    char command[80];

    CHECK(argc == 5);
    const struct device device = {
        .driver = driver_named(argv[2]),
        .base = strtoul(argv[3], NULL, 0),
        .clock_hz = (uint32_t)strtoul(argv[4], NULL, 0),
        .bit_rate = 115200,
        .wakes_owner = true,
        .line = &line,
    };

    qemu = (int)strtol(argv[1], NULL, 0);
    replies = fdopen(qemu, "r");
    device.driver->init(&device);
    while (fgets(command, sizeof command, stdin))
        obey(&device, command);
    return 0;
}
