/*
 * Serial libraries include this for the arguments of Linux's ioctls. An owned UART answers those
 * ioctls with ENOTTY, as do many of Linux's own drivers.
 */
#ifndef _LINUX_SERIAL_H
#define _LINUX_SERIAL_H

#include <stdint.h>

/* For TIOCGSERIAL and TIOCSSERIAL */
struct serial_struct {
    int type, line;
    unsigned port;
    int irq, flags, xmit_fifo_size, custom_divisor, baud_base;
    unsigned short close_delay;
    char io_type, reserved_char[1];
    int hub6;
    unsigned short closing_wait, closing_wait2;
    unsigned char *iomem_base;
    unsigned short iomem_reg_shift;
    unsigned port_high;
    unsigned long iomap_base;
};

#define PORT_UNKNOWN      0
#define ASYNC_SPD_CUST    0x0030
#define ASYNC_SPD_MASK    0x1030
#define ASYNC_LOW_LATENCY 0x2000

/* For TIOCGICOUNT */
struct serial_icounter_struct {
    int cts, dsr, rng, dcd, rx, tx, frame, overrun, parity, brk, buf_overrun, reserved[9];
};

/* For TIOCGRS485 and TIOCSRS485 */
struct serial_rs485 {
    uint32_t flags, delay_rts_before_send, delay_rts_after_send, padding[5];
};

#define SER_RS485_ENABLED        0x01
#define SER_RS485_RTS_ON_SEND    0x02
#define SER_RS485_RTS_AFTER_SEND 0x04
#define SER_RS485_RX_DURING_TX   0x10
#define SER_RS485_TERMINATE_BUS  0x20

#endif
