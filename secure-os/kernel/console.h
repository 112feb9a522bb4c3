/* Lines on the secure console or, on a board without one, in Linux's log. */
#pragma once

#include <stdbool.h>

/* A format has only %s, %d, %lu, %zu and %lx. */
#define CONSOLE_FORMAT __attribute__((format(printf, 1, 2)))

/* Waits for the UART, so it is only for the time before enclaves run. */
CONSOLE_FORMAT void console_announce(const char *format, ...);

/* Prints even if an enclave or Linux owns the UART, and halts this core. */
CONSOLE_FORMAT _Noreturn void panic(const char *format, ...);

/* Replaces the line under way. The caller keeps other cores out until it has been sent. */
CONSOLE_FORMAT void console_begin_line(const char *format, ...);
CONSOLE_FORMAT void console_extend_line(const char *format, ...);

/* Hands the UART as much of that line as it takes. Returns whether all is sent. */
bool console_send(void);

/* Leaves all of that line for Linux under WITH_LOG, and otherwise drops it. */
void console_log_line(void);
