/*
 * The loop that keeps the drone safe. It runs in a timer's signal handler and touches only the
 * serial port, so it goes on while the rest of the program does cryptography or waits for Linux.
 */
#ifndef FLIGHT_H
#define FLIGHT_H

#include <stdbool.h>
#include <stdint.h>

#include "steering.h"

struct flight_status {
    uint32_t milliseconds;
    bool has_position;
    struct point position;
    unsigned objectives, reached;
};

bool flight_start(const char *serial_port);

/* Ignores an objective that is not the next in order, so that it is safe to send one twice. */
void flight_add_objective(unsigned number, struct point place);

struct flight_status flight_status(void);

#endif
