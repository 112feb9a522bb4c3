/* On a board with no secure console: the last of the kernel's messages, for Linux to read. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One core at a time. It never waits for Linux, but writes over what Linux hasn't read. */
void log_write(const char *text, size_t size);

int64_t log_serve_linux(const uint64_t call[5]);
