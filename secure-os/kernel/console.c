#include "kernel/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "declared.h"
#include "features/log.h"
#include "kernel/system.h"

#define PREFIX "[secure] "
#define ENDING "\r\n"

static char line[RM_LONGEST_LOG_LINE] = PREFIX;
static size_t length, sent;

static void begin_line(const char *format, va_list arguments)
{
    (void)vsnprintf(line + strlen(PREFIX), sizeof line - strlen(PREFIX ENDING), format, arguments);
    length = strlen(line);
    memcpy(line + length, ENDING, sizeof ENDING);
    length += strlen(ENDING);
    sent = 0;
}

size_t console_send(void)
{
    const struct device *uart = system_config.console;
    size_t size = length - sent < RM_DEVICE_CHUNK ? length - sent : RM_DEVICE_CHUNK;

    mmio_change_device();
    size_t count =
        uart->driver ? uart->driver->write(uart, (const uint8_t *)line + sent, size) : size;

    sent += count;
    return count;
}

void console_log_line(void)
{
    if (WITH_LOG)
        log_write(line, length);
    sent = length;
}

bool console_line_is_sent(void)
{
    return sent == length;
}

static void print_line(const char *format, va_list arguments)
{
    begin_line(format, arguments);
    while (!console_line_is_sent())
        console_send();
}

void console_begin_line(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    begin_line(format, arguments);
    va_end(arguments);
}

void console_announce(const char *format, ...)
{
    va_list arguments;

    if (system_config.console->owner)
        return;
    va_start(arguments, format);
    if (WITH_LOG) {
        begin_line(format, arguments);
        console_log_line();
    } else {
        print_line(format, arguments);
    }
    va_end(arguments);
}

void panic(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    console_begin_line("the secure OS has halted");
    while (!console_line_is_sent())
        console_send();
    for (;;)
        cpu_wait_for_interrupt();
}
