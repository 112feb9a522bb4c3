/* The LPUART of NXP's i.MX 8, 8ULP and 9. */
#include "drivers/uart.h"

#define BAUD       0x10
#define STATUS     0x14
#define CONTROL    0x18
#define DATA       0x1c
#define MODEM      0x24
#define FIFO       0x28
#define THRESHOLDS 0x2c

#define MOST_PER_SAMPLE 0x1fffU
#define TWO_STOP_BITS   (1U << 13)
#define SAMPLES_SHIFT   24

#define OVERRUN  (1U << 19)
#define ERRORS   (0xfU << 16)
#define HAS_BYTE (1U << 21)
#define ALL_SENT (1U << 22)
#define HAS_ROOM (1U << 23)

#define ODD              (1U << 0)
#define NINTH_IS_PARITY  (1U << 1 | 1U << 4)
#define SEND_BREAK       (1U << 16)
#define ENABLE_BOTH_WAYS (3U << 18)
#define ON_RECEIVE       (1U << 21)

#define CLEAR_TO_SEND   (1U << 0)
#define REQUEST_TO_SEND (1U << 3)
#define USE_BOTH_FIFOS  0x88U

static const struct uart uart = {
    .received = DATA,
    .to_send = DATA,
    .has_byte = {STATUS, HAS_BYTE, HAS_BYTE},
    .has_room = {STATUS, HAS_ROOM, HAS_ROOM},
    .is_idle = {STATUS, ALL_SENT, ALL_SENT},
    .errors = {STATUS, ERRORS, OVERRUN, .written_back = ERRORS},
    .framing_error = 1U << 13,
    .parity_error = 1U << 14,
};

static bool lpuart_set_line(const struct device *device, uint32_t bit_rate, unsigned format)
{
    uint32_t baud = mmio_read(device->base + BAUD) & ~TWO_STOP_BITS;

    if (format & (RM_FORMAT_FEWER_BITS | RM_FORMAT_FIXED_PARITY))
        return false;
    if (bit_rate) {
        struct divisors best = nearest_divisors(device->clock_hz, bit_rate, MOST_PER_SAMPLE);

        if (!best.samples)
            return false;
        baud = (best.samples - 1) << SAMPLES_SHIFT | best.per_sample;
    }
    mmio_write(device->base + CONTROL, 0);
    mmio_write(device->base + BAUD, baud | (format & RM_FORMAT_TWO_STOP_BITS ? TWO_STOP_BITS : 0));
    mmio_write(device->base + MODEM, (device->has_flow_control ? REQUEST_TO_SEND : 0) |
                                         (format & RM_FORMAT_CTS ? CLEAR_TO_SEND : 0));
    mmio_write(device->base + CONTROL, ENABLE_BOTH_WAYS | (device->wakes_owner ? ON_RECEIVE : 0) |
                                           (format & RM_FORMAT_PARITY ? NINTH_IS_PARITY : 0) |
                                           (format & RM_FORMAT_EVEN ? 0 : ODD) |
                                           (format & RM_FORMAT_BREAK ? SEND_BREAK : 0));
    return true;
}

static void lpuart_init(const struct device *device)
{
    uint32_t depth_code = mmio_read(device->base + FIFO) >> 4 & 7;

    mmio_write(device->base + CONTROL, 0);
    mmio_write(device->base + FIFO, USE_BOTH_FIFOS);
    /* So HAS_ROOM holds until the FIFO is full, and HAS_BYTE until the other is empty. */
    mmio_write(device->base + THRESHOLDS, depth_code ? (2U << depth_code) - 1 : 0);
    mmio_write(device->base + STATUS, ERRORS);
    lpuart_set_line(device, device->bit_rate, 0);
}

const struct driver lpuart_driver = {lpuart_init,    uart_read,       uart_write,
                                     uart_has_input, lpuart_set_line, uart_is_sending};
