/* The line discipline of an owned UART: how termios shapes its reads and writes. */
#ifndef POSIX_TERMINAL_H
#define POSIX_TERMINAL_H

#include <termios.h>

#include "device.h"

/* This is Linux's struct termios2. Its struct termios ends before the speeds. */
struct terminal_modes {
    uint32_t input, output, control, local;
    uint8_t discipline, characters[19];
    uint32_t input_speed, output_speed;
};

/* A terminal then fills one page. More input waits in the secure OS. */
#define TERMINAL_CAPACITY 2000

/* As on Linux, it belongs to the device, and outlasts its descriptors. */
struct terminal {
    struct terminal *next;
    int handle;
    struct terminal_modes modes;
    /* The first half of a newline's CR LF has gone. */
    bool has_sent_return;
    /* The first `complete` entries, of `count`, make whole lines. */
    uint16_t first, count, complete;
    uint16_t input[TERMINAL_CAPACITY];
};

/* Finds a UART's terminal, or makes it, in raw mode. Fails with ENOMEM. */
int terminal_get(const struct file *file, struct terminal **terminal);

void terminal_set_modes(struct terminal *terminal, struct file *file,
                        const struct terminal_modes *modes);

/* Returns how many bytes reads could take without waiting. */
int terminal_count_input(struct terminal *terminal, struct file *file);

void terminal_discard_input(struct terminal *terminal, struct file *file);

#endif
