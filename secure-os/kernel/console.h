/* Lines on the secure console or, on a board without one, in Linux's log. */
#ifndef CONSOLE_H
#define CONSOLE_H

#include <stdbool.h>
#include <stddef.h>

#define CONSOLE_FORMAT __attribute__((format(printf, 1, 2)))

/* Waits for the UART, so it is only for the time before enclaves run. */
CONSOLE_FORMAT void console_announce(const char *format, ...);

/* Prints even if an enclave or Linux owns the UART, and halts this core. */
CONSOLE_FORMAT _Noreturn void panic(const char *format, ...);

/* Replaces the line under way. The caller keeps other cores out until it has been sent. */
CONSOLE_FORMAT void console_begin_line(const char *format, ...);

/* Hands the UART a few more bytes of that line, if it takes them. Returns how many. */
size_t console_send(void);

/* Under WITH_LOG: leaves all of that line for Linux. */
void console_log_line(void);

bool console_line_is_sent(void);

#endif
