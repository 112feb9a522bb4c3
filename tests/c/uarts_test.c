/*
 * What QEMU's models can't show: damaged bytes, and the LPUART, of which there is no model. The
 * registers here only remember, and the numbers are those of the chips' manuals.
 */
#include <string.h>

#include <ringmaster/abi/uart.h>

#include "check.h"
#include "drivers/device.h"
#include "drivers/mmio.h"
#include "drivers/uart.h"

extern const struct driver ns16550_32_driver, ns16550_ti_driver, imx_uart_driver, lpuart_driver;

static uint32_t registers[64];
static struct line line;

/* Each word that is waiting has its own status, which reading it may clear. */
static struct fake {
    uintptr_t data, status;
    uint32_t has_byte, cleared_by_reading;
    size_t count, next;
    uint32_t words[4], statuses[4];
    char sent[40];
    size_t room;
} fake;

#define LPUART_STATUS   0x14
#define LPUART_HAS_ROOM (1U << 23)

uint32_t mmio_read(uintptr_t address)
{
    bool has_word = fake.next < fake.count;

    if (address == fake.data) {
        CHECK(has_word);
        return fake.words[fake.next++];
    }
    if (address != fake.status)
        return registers[address / 4];
    uint32_t status = has_word ? fake.has_byte | fake.statuses[fake.next] : 0;

    if (has_word)
        fake.statuses[fake.next] &= ~fake.cleared_by_reading;
    return status | (strlen(fake.sent) < fake.room ? LPUART_HAS_ROOM : 0);
}

void mmio_write(uintptr_t address, uint32_t value)
{
    if (address == fake.data && fake.room)
        fake.sent[strlen(fake.sent)] = (char)value;
    registers[address / 4] = value;
}

uint8_t mmio_read_byte(uintptr_t address)
{
    return (uint8_t)mmio_read(address);
}

void mmio_write_byte(uintptr_t address, uint8_t value)
{
    mmio_write(address, value);
}

static void expect_input(const struct device *device, const char *text, unsigned errors)
{
    uint8_t bytes[RM_DEVICE_CHUNK + 1] = {0};

    line = (struct line){0};
    CHECK(device->driver->has_input(device));
    CHECK_EQUAL(device->driver->read(device, bytes, RM_DEVICE_CHUNK), strlen(text));
    CHECK(strcmp((char *)bytes, text) == 0 && !device->driver->has_input(device));
    CHECK_EQUAL(line.found, errors);
}

/* Asking whether there is input clears the first byte's error. */
static void test_an_8250_drops_the_byte_that_an_error_belongs_to(void)
{
    const struct device uart = {.driver = &ns16550_32_driver, .line = &line};

    fake = (struct fake){0x00, 0x14, 1, 0x1e, 4, 0, {'a', 'b', 'c', 'd'}, {4, 0, 2, 8}, "", 0};
    expect_input(&uart, "bc", RM_LINE_PARITY | RM_LINE_OVERRUN | RM_LINE_FRAMING);
}

static void test_tis_8250_is_switched_on(void)
{
    const struct device uart = {.driver = &ns16550_ti_driver};

    fake = (struct fake){.data = 0xf0, .status = 0xf4};
    registers[8] = 7;
    uart.driver->init(&uart);
    CHECK(registers[8] == 0 && registers[3] == 3);
}

static void test_an_imx_uart_drops_damaged_bytes(void)
{
    const struct device uart = {.driver = &imx_uart_driver, .line = &line};

    fake = (struct fake){0x00, 0x98, 1, 0, 3, 0, {0xc461, 0x8062, 0xd800}, {2}, "", 0};
    expect_input(&uart, "b", RM_LINE_PARITY | RM_LINE_OVERRUN | RM_LINE_FRAMING | RM_LINE_BREAK);
    CHECK_EQUAL(registers[0x98 / 4], 2);
}

static void test_lpuart(void)
{
    const struct device uart = {.driver = &lpuart_driver,
                                .clock_hz = 24000000,
                                .bit_rate = 115200,
                                .wakes_owner = true,
                                .has_flow_control = true,
                                .line = &line};

    fake = (struct fake){.data = 0x1c, .status = LPUART_STATUS, .has_byte = 1U << 21, .room = 3};
    registers[0x28 / 4] = 0x33; /* FIFOs of 16 */
    uart.driver->init(&uart);
    /* 26 samples of 8 cycles. */
    CHECK_EQUAL(registers[0x10 / 4], 25 << 24 | 8);
    CHECK_EQUAL(registers[0x18 / 4], 0x2c0001);
    CHECK(registers[0x24 / 4] == 8 && registers[0x28 / 4] == 0x88 && registers[0x2c / 4] == 15);

    CHECK(uart.driver->set_line(&uart, 0, RM_FORMAT_PARITY | RM_FORMAT_EVEN | RM_FORMAT_CTS));
    CHECK(registers[0x18 / 4] == 0x2c0012 && registers[0x24 / 4] == 9);
    CHECK(!uart.driver->set_line(&uart, 4000000, 0));
    CHECK(!uart.driver->set_line(&uart, 9600, RM_FORMAT_ONE_BIT_FEWER));
    CHECK_EQUAL(registers[0x10 / 4], 25 << 24 | 8);

    CHECK_EQUAL(uart.driver->write(&uart, (const uint8_t *)"hello", 5), 3);
    CHECK(strcmp(fake.sent, "hel") == 0);

    fake = (struct fake){
        0x1c, LPUART_STATUS, 1U << 21, 0, 4, 0, {'a', 0x4062, 0x2000, 'd'}, {1U << 19}, "", 0};
    expect_input(&uart, "ad", RM_LINE_PARITY | RM_LINE_BREAK | RM_LINE_OVERRUN);
    CHECK_EQUAL(registers[LPUART_STATUS / 4], 1U << 19);
}

static void test_two_divisors_come_within_two_percent(void)
{
    for (int i = 0; i < 1000; i++) {
        uint32_t clock = 24000000 + random_below(200000000), rate = 1200 + random_below(230400);
        struct divisors best = nearest_divisors(clock, rate, 0x1fff);
        uint64_t made = (uint64_t)best.per_sample * best.samples * rate;

        CHECK(made > clock * 98ULL / 100 && made < clock * 102ULL / 100);
    }
}

int main(void)
{
    test_an_8250_drops_the_byte_that_an_error_belongs_to();
    test_tis_8250_is_switched_on();
    test_an_imx_uart_drops_damaged_bytes();
    test_lpuart();
    test_two_divisors_come_within_two_percent();
    return 0;
}
