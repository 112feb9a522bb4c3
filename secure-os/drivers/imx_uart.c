/* The UART of NXP's i.MX 6, 7 and 8M. */
#include "drivers/uart.h"

#define CONTROL_1    0x80
#define CONTROL_2    0x84
#define CONTROL_3    0x88
#define CONTROL_4    0x8c
#define FIFO_CONTROL 0x90
#define STATUS_2     0x98
#define NUMERATOR    0xa4
#define DENOMINATOR  0xa8
#define TEST         0xb4

#define ENABLE           0x0001
#define SEND_BREAK       0x0010
#define ENABLE_BOTH_WAYS 0x0007 /* and no reset */
#define EIGHT_BITS       0x0020
#define TWO_STOP_BITS    0x0040
#define ODD              0x0080
#define PARITY           0x0100
#define HOLD_SENDER_BACK 0x2000
#define IGNORE_RECEIVER  0x4000
#define MUXED_INPUT      0x0784
#define HOLD_WHEN_HALF   0x4000
#define ON_RECEIVE       0x0001
#define UNDIVIDED_CLOCK  0x0a81

#define HAS_BYTE      0x01
#define OVERRUN       0x02
#define ALL_SENT      0x08
#define TRANSMIT_FULL 0x10

#define SAMPLES 16

static const struct uart uart = {
    .received = 0x00,
    .to_send = 0x40,
    .has_byte = {STATUS_2, HAS_BYTE, HAS_BYTE},
    .has_room = {TEST, TRANSMIT_FULL, 0},
    .is_idle = {STATUS_2, ALL_SENT, ALL_SENT},
    .errors = {STATUS_2, OVERRUN, OVERRUN, .written_back = OVERRUN},
    .framing_error = 0x1000,
    .parity_error = 0x0400,
    .line_break = 0x0800,
};

static bool imx_uart_set_line(const struct device *device, uint32_t bit_rate, unsigned format)
{
    uint64_t divisor = bit_rate ? ((uint64_t)device->clock_hz + bit_rate / 2) / bit_rate : 0;
    unsigned fewer_bits = format & RM_FORMAT_FEWER_BITS;

    if ((bit_rate && (divisor < SAMPLES || divisor > UINT16_MAX + 1)) ||
        fewer_bits > RM_FORMAT_ONE_BIT_FEWER || format & RM_FORMAT_FIXED_PARITY)
        return false;
    if (bit_rate) {
        mmio_write(device->base + FIFO_CONTROL, UNDIVIDED_CLOCK);
        /* In this order: the second write makes both count. */
        mmio_write(device->base + NUMERATOR, SAMPLES - 1);
        mmio_write(device->base + DENOMINATOR, (uint32_t)divisor - 1);
    }
    mmio_write(device->base + CONTROL_2,
               ENABLE_BOTH_WAYS | (fewer_bits ? 0 : EIGHT_BITS) |
                   (format & RM_FORMAT_TWO_STOP_BITS ? TWO_STOP_BITS : 0) |
                   (format & RM_FORMAT_PARITY ? PARITY : 0) | (format & RM_FORMAT_EVEN ? 0 : ODD) |
                   (device->has_flow_control ? HOLD_SENDER_BACK : 0) |
                   (format & RM_FORMAT_CTS ? 0 : IGNORE_RECEIVER));
    mmio_write(device->base + CONTROL_1, ENABLE | (format & RM_FORMAT_BREAK ? SEND_BREAK : 0));
    return true;
}

static void imx_uart_init(const struct device *device)
{
    mmio_write(device->base + CONTROL_3, MUXED_INPUT);
    imx_uart_set_line(device, device->bit_rate, 0);
    mmio_write(device->base + CONTROL_4, HOLD_WHEN_HALF | (device->wakes_owner ? ON_RECEIVE : 0));
    mmio_write(device->base + STATUS_2, OVERRUN);
}

const struct driver imx_uart_driver = {imx_uart_init,  uart_read,         uart_write,
                                       uart_has_input, imx_uart_set_line, uart_is_sending};
