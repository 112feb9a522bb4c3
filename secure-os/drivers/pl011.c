/* Arm's PL011 UART. */
#include "drivers/uart.h"

#define DATA             0x00
#define RECEIVE_STATUS   0x04
#define FLAGS            0x18
#define WHOLE_DIVISOR    0x24
#define PART_DIVISOR     0x28
#define LINE_CONTROL     0x2c
#define CONTROL          0x30
#define INTERRUPT_ENABLE 0x38

#define BUSY                 (1U << 3)
#define RECEIVE_EMPTY        (1U << 4)
#define TRANSMIT_FULL        (1U << 5)
#define EIGHT_BITS_WITH_FIFO 0x70
#define ENABLE_BOTH_WAYS     0x301
#define REQUEST_TO_SEND      (1U << 14)
#define CLEAR_TO_SEND        (1U << 15)
#define ON_RECEIVE_OR_PAUSE  0x50

/* The RM_LINE_ values are the UART's own bits, above each byte and in RECEIVE_STATUS. */
static const struct uart uart = {
    .received = DATA,
    .to_send = DATA,
    .has_byte = {FLAGS, RECEIVE_EMPTY, 0},
    .has_room = {FLAGS, TRANSMIT_FULL, 0},
    .is_idle = {FLAGS, BUSY, 0},
    .errors = {RECEIVE_STATUS, RM_LINE_OVERRUN, RM_LINE_OVERRUN, .written_back = 0},
    .framing_error = RM_LINE_FRAMING << 8,
    .parity_error = RM_LINE_PARITY << 8,
    .line_break = RM_LINE_BREAK << 8,
};

static bool pl011_set_line(const struct device *device, uint32_t bit_rate, unsigned format)
{
    /* Of clock / (16 * rate). It takes effect with the next write of LINE_CONTROL. */
    uint64_t sixty_fourths = bit_rate ? (4UL * device->clock_hz + bit_rate / 2) / bit_rate : 0;

    if (bit_rate && (sixty_fourths < 64 || sixty_fourths > 64UL * UINT16_MAX))
        return false;
    mmio_write(device->base + CONTROL, 0);
    if (bit_rate) {
        mmio_write(device->base + WHOLE_DIVISOR, (uint32_t)sixty_fourths / 64);
        mmio_write(device->base + PART_DIVISOR, sixty_fourths % 64);
    }
    /* The other RM_FORMAT_ values are the UART's own bits, but its word length counts upwards. */
    mmio_write(device->base + LINE_CONTROL,
               EIGHT_BITS_WITH_FIFO ^ (format & ~(unsigned)RM_FORMAT_CTS));
    mmio_write(device->base + CONTROL, ENABLE_BOTH_WAYS |
                                           (device->has_flow_control ? REQUEST_TO_SEND : 0) |
                                           (format & RM_FORMAT_CTS ? CLEAR_TO_SEND : 0));
    return true;
}

static void pl011_init(const struct device *device)
{
    mmio_write(device->base + INTERRUPT_ENABLE, device->wakes_owner ? ON_RECEIVE_OR_PAUSE : 0);
    pl011_set_line(device, device->bit_rate, 0);
    mmio_write(device->base + RECEIVE_STATUS, 0);
}

const struct driver pl011_driver = {pl011_init,     uart_read,      uart_write,
                                    uart_has_input, pl011_set_line, uart_is_sending};
