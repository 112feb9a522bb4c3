/* Cadence's UART, as in the ZynqMP. It doesn't say which byte was damaged, so it drops none. */
#include "drivers/uart.h"

#define CONTROL           0x00
#define MODE              0x04
#define INTERRUPT_ENABLE  0x08
#define INTERRUPT_DISABLE 0x0c
#define EVENTS            0x14
#define PER_SAMPLE        0x18
#define RECEIVE_LEVEL     0x20
#define MODEM             0x24
#define STATUS            0x2c
#define DATA              0x30
#define SAMPLES           0x34

#define RESET_BOTH_WAYS   0x003
#define ENABLE_BOTH_WAYS  0x014
#define DISABLE_BOTH_WAYS 0x028
#define START_BREAK       0x080
#define STOP_BREAK        0x100

#define ODD           0x08
#define FIXED_PARITY  0x10
#define NO_PARITY     0x20
#define TWO_STOP_BITS 0x80

#define AUTOMATIC_FLOW 0x20

#define RECEIVED      0x01
#define OVERRUN       0x20
#define FRAMING_ERROR 0x40
#define PARITY_ERROR  0x80

#define RECEIVE_EMPTY  0x002
#define TRANSMIT_EMPTY 0x008
#define TRANSMIT_FULL  0x010
#define TRANSMITTING   0x800

static const struct uart uart = {
    .to_send = DATA,
    .has_byte = {STATUS, RECEIVE_EMPTY, 0},
    .has_room = {STATUS, TRANSMIT_FULL, 0},
    .is_idle = {STATUS, TRANSMIT_EMPTY | TRANSMITTING, TRANSMIT_EMPTY},
};

static bool cadence_uart_set_line(const struct device *device, uint32_t bit_rate, unsigned format)
{
    unsigned fewer_bits = (format & RM_FORMAT_FEWER_BITS) / RM_FORMAT_ONE_BIT_FEWER;
    uint32_t parity =
        (format & RM_FORMAT_EVEN ? 0 : ODD) | (format & RM_FORMAT_FIXED_PARITY ? FIXED_PARITY : 0);

    if (fewer_bits > 2)
        return false;
    if (bit_rate) {
        struct divisors best = nearest_divisors(device->clock_hz, bit_rate, UINT16_MAX);

        if (!best.samples)
            return false;
        mmio_write(device->base + CONTROL, DISABLE_BOTH_WAYS);
        mmio_write(device->base + PER_SAMPLE, best.per_sample);
        mmio_write(device->base + SAMPLES, best.samples - 1);
    }
    mmio_write(device->base + MODE, (fewer_bits ? 2 + 2 * fewer_bits : 0) |
                                        (format & RM_FORMAT_PARITY ? parity : NO_PARITY) |
                                        (format & RM_FORMAT_TWO_STOP_BITS ? TWO_STOP_BITS : 0));
    mmio_write(device->base + MODEM, device->has_flow_control ? AUTOMATIC_FLOW : 0);
    mmio_write(device->base + CONTROL,
               ENABLE_BOTH_WAYS | (format & RM_FORMAT_BREAK ? START_BREAK : STOP_BREAK));
    return true;
}

static void cadence_uart_init(const struct device *device)
{
    mmio_write(device->base + INTERRUPT_DISABLE, UINT16_MAX);
    mmio_write(device->base + CONTROL, RESET_BOTH_WAYS | DISABLE_BOTH_WAYS);
    mmio_write(device->base + RECEIVE_LEVEL, 1);
    mmio_write(device->base + EVENTS, UINT16_MAX);
    cadence_uart_set_line(device, device->bit_rate, 0);
    mmio_write(device->base + INTERRUPT_ENABLE, device->wakes_owner ? RECEIVED : 0);
}

static size_t cadence_uart_read(const struct device *device, uint8_t *bytes, size_t size)
{
    size_t count = 0;

    while (count < size && uart_has_input(device))
        bytes[count++] = (uint8_t)mmio_read(device->base + DATA);
    uint32_t events = mmio_read(device->base + EVENTS);

    /* This lowers the interrupt. What comes meanwhile is seen when the owner next waits. */
    mmio_write(device->base + EVENTS, events);
    device->line->found |= (events & OVERRUN ? RM_LINE_OVERRUN : 0) |
                           (events & FRAMING_ERROR ? RM_LINE_FRAMING : 0) |
                           (events & PARITY_ERROR ? RM_LINE_PARITY : 0);
    return count;
}

const struct driver cadence_uart_driver = {
    cadence_uart_init, cadence_uart_read,     uart_write,
    uart_has_input,    cadence_uart_set_line, uart_is_sending};
