/* The 8250 family, from the 16550 on. Its drivers differ in how the registers are wired. */
#include "drivers/device.h"

#define DATA              0
#define INTERRUPT_ENABLE  1
#define FIFO_CONTROL      2
#define LINE_CONTROL      3
#define MODEM_CONTROL     4
#define LINE_STATUS       5
#define TI_MODE           8
#define DESIGNWARE_STATUS 31
/* In place of the first two, while SHOW_DIVISOR is set. */
#define DIVISOR_LOW  0
#define DIVISOR_HIGH 1

#define ON_RECEIVE       0x01
#define EMPTY_BOTH_FIFOS 0x07
#define EIGHT_BITS       0x03
#define TWO_STOP_BITS    0x04
#define PARITY           0x08
#define EVEN             0x10
#define FIXED_PARITY     0x20
#define SEND_BREAK       0x40
#define SHOW_DIVISOR     0x80
#define READY_TO_RECEIVE 0x0b /* DTR, RTS, and the output that gates the interrupt */
#define AUTOMATIC_FLOW   0x20

#define HAS_BYTE       0x01
#define OVERRUN        0x02
#define PARITY_ERROR   0x04
#define FRAMING_ERROR  0x08
#define BREAK          0x10
#define TRANSMIT_EMPTY 0x20
#define IDLE           0x40

#define FIFO_SIZE          16
#define IS_BUSY            0x07 /* an interrupt's cause, read where FIFO_CONTROL is written */
#define LINE_CONTROL_TRIES 4

extern const struct driver ns16550_driver, ns16550_spaced_driver, ns16550_ti_driver;

static bool has_words(const struct device *device)
{
    return device->driver != &ns16550_driver && device->driver != &ns16550_spaced_driver;
}

static uintptr_t address_of(const struct device *device, uintptr_t number)
{
    return device->base + (device->driver == &ns16550_driver ? number : number * sizeof(uint32_t));
}

static uint32_t get(const struct device *device, uintptr_t number)
{
    uintptr_t address = address_of(device, number);

    return has_words(device) ? mmio_read(address) : mmio_read_byte(address);
}

static void put(const struct device *device, uintptr_t number, uint32_t value)
{
    if (has_words(device))
        mmio_write(address_of(device, number), (uint8_t)value);
    else
        mmio_write_byte(address_of(device, number), (uint8_t)value);
}

/* Any read clears the errors, so they are kept for the byte that they belong to. */
static uint32_t line_status(const struct device *device)
{
    uint32_t status = get(device, LINE_STATUS);

    if (device->line)
        device->line->ahead |= (status & OVERRUN ? RM_LINE_OVERRUN : 0) |
                               (status & PARITY_ERROR ? RM_LINE_PARITY : 0) |
                               (status & FRAMING_ERROR ? RM_LINE_FRAMING : 0) |
                               (status & BREAK ? RM_LINE_BREAK : 0);
    return status;
}

/* A DesignWare UART ignores this while it holds a byte, and interrupts until its status is read. */
static bool control_line(const struct device *device, uint32_t value)
{
    for (int tries = 0; tries < LINE_CONTROL_TRIES; tries++) {
        put(device, LINE_CONTROL, value);
        if ((get(device, LINE_CONTROL) | FIXED_PARITY) == (value | FIXED_PARITY))
            return true;
        if ((get(device, FIFO_CONTROL) & 0x0f) == IS_BUSY)
            (void)get(device, DESIGNWARE_STATUS);
        put(device, FIFO_CONTROL, EMPTY_BOTH_FIFOS);
    }
    return false;
}

static bool ns16550_set_line(const struct device *device, uint32_t bit_rate, unsigned format)
{
    uint64_t divisor = bit_rate ? (device->clock_hz + 8UL * bit_rate) / (16UL * bit_rate) : 0;
    uint32_t framing = (EIGHT_BITS - (format & RM_FORMAT_FEWER_BITS) / RM_FORMAT_ONE_BIT_FEWER) |
                       (format & RM_FORMAT_TWO_STOP_BITS ? TWO_STOP_BITS : 0) |
                       (format & RM_FORMAT_PARITY ? PARITY : 0) |
                       (format & RM_FORMAT_EVEN ? EVEN : 0) |
                       (format & RM_FORMAT_FIXED_PARITY ? FIXED_PARITY : 0) |
                       (format & RM_FORMAT_BREAK ? SEND_BREAK : 0);

    if (bit_rate && (divisor < 1 || divisor > UINT16_MAX))
        return false;
    if (bit_rate) {
        if (!control_line(device, framing | SHOW_DIVISOR))
            return false;
        put(device, DIVISOR_LOW, (uint32_t)divisor);
        put(device, DIVISOR_HIGH, (uint32_t)divisor >> 8);
    }
    put(device, MODEM_CONTROL, READY_TO_RECEIVE | (device->has_flow_control ? AUTOMATIC_FLOW : 0));
    return control_line(device, framing);
}

static bool ns16550_is_sending(const struct device *device)
{
    return !(line_status(device) & IDLE);
}

static void ns16550_init(const struct device *device)
{
    put(device, FIFO_CONTROL, EMPTY_BOTH_FIFOS);
    ns16550_set_line(device, device->bit_rate, 0);
    if (device->driver == &ns16550_ti_driver)
        put(device, TI_MODE, 0); /* it is off after a reset */
    put(device, INTERRUPT_ENABLE, device->wakes_owner ? ON_RECEIVE : 0);
    (void)get(device, LINE_STATUS);
}

static bool ns16550_has_input(const struct device *device)
{
    return line_status(device) & HAS_BYTE;
}

static size_t ns16550_read(const struct device *device, uint8_t *bytes, size_t size)
{
    struct line *line = device->line;
    size_t count = 0;

    for (size_t tries = 0; tries < size && ns16550_has_input(device); tries++) {
        uint8_t byte = (uint8_t)get(device, DATA);

        if (!(line->ahead & ~(unsigned)RM_LINE_OVERRUN))
            bytes[count++] = byte;
        line->found |= line->ahead;
        line->ahead = 0;
    }
    return count;
}

/* It tells only when its FIFO is empty, and not when that is full. */
static size_t ns16550_write(const struct device *device, const uint8_t *bytes, size_t size)
{
    size_t count = 0;

    if (line_status(device) & TRANSMIT_EMPTY)
        while (count < size && count < FIFO_SIZE)
            put(device, DATA, bytes[count++]);
    return count;
}

#define OPERATIONS                                                                                 \
    ns16550_init, ns16550_read, ns16550_write, ns16550_has_input, ns16550_set_line,                \
        ns16550_is_sending

const struct driver ns16550_driver = {OPERATIONS};
const struct driver ns16550_32_driver = {OPERATIONS};
const struct driver ns16550_spaced_driver = {OPERATIONS};
const struct driver ns16550_ti_driver = {OPERATIONS};
