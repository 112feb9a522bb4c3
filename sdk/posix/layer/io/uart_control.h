/* The ioctls of an owned UART. A setting either takes effect, or is refused with its reason. */
#ifndef POSIX_UART_CONTROL_H
#define POSIX_UART_CONTROL_H

#include "../core/file.h"

/* Fails with ENOTTY if the file is not a UART, or the command is not a terminal's. */
long uart_control(struct file *file, unsigned command, void *argument);

#endif
