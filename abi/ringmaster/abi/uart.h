#ifndef RINGMASTER_ABI_UART_H
#define RINGMASTER_ABI_UART_H

/* What has gone wrong on a serial line. A byte with one of the first three is dropped. */
#define RM_LINE_FRAMING   1 /* no stop bit: noise, or another speed */
#define RM_LINE_PARITY    2
#define RM_LINE_BREAK     4
#define RM_LINE_OVERRUN   8  /* bytes came while there was no room */
#define RM_LINE_BUS_ERROR 16 /* the UART could not be reached */

/* How a UART frames each character. With none of these, it is 8N1. */
#define RM_FORMAT_BREAK         0x01 /* holds the line low */
#define RM_FORMAT_PARITY        0x02
#define RM_FORMAT_EVEN          0x04
#define RM_FORMAT_TWO_STOP_BITS 0x08
#define RM_FORMAT_CTS           0x10 /* sends only while the peer asserts CTS */
#define RM_FORMAT_FEWER_BITS    0x60 /* a count: 8 less the number of data bits */
#define RM_FORMAT_ONE_BIT_FEWER 0x20
#define RM_FORMAT_FIXED_PARITY  0x80 /* the parity bit is 0 if even, and otherwise 1 */
#define RM_FORMAT_ALL           0xff

/* A UART for which the board file gives no `bit_rate` is taken to have this one. */
#define RM_USUAL_BIT_RATE 115200

#endif
