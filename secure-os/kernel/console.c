#include "kernel/console.h"

#include <stdarg.h>

#include "kernel/kernel.h"

#define PREFIX "[secure] "
#define ENDING "\r\n"

static char line[RM_LONGEST_LOG_LINE] = PREFIX;
static size_t length, sent;

static void put(char character)
{
    if (length < sizeof line - strlen(ENDING))
        line[length++] = character;
}

static void put_number(uint64_t value, unsigned base)
{
    uint64_t weight = 1;

    while (value / weight >= base)
        weight *= base;
    for (; weight; weight /= base)
        put("0123456789abcdef"[value / weight % base]);
}

/* Writes the line from that position on. */
static void format_line(size_t start, const char *format, va_list arguments)
{
    for (length = start, sent = 0; *format; format++) {
        if (*format != '%') {
            put(*format);
        } else if (*++format == 's') {
            for (const char *text = va_arg(arguments, const char *); *text; text++)
                put(*text);
        } else if (*format == 'd') {
            int64_t value = va_arg(arguments, int);

            if (value < 0)
                put('-');
            put_number((uint64_t)(value < 0 ? -value : value), 10);
        } else {
            put_number(va_arg(arguments, uint64_t), *++format == 'x' ? 16 : 10);
        }
    }
    for (const char *ending = ENDING; *ending; ending++)
        line[length++] = *ending;
}

#define FORMAT_LINE(start, format)                                                                 \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    format_line(start, format, arguments);                                                         \
    va_end(arguments)

bool console_send(void)
{
    const struct device *uart = system_config.console;

    mmio_change_device();
    for (size_t count = 1; count && sent < length; sent += count) {
        count = earlier(length - sent, RM_DEVICE_CHUNK);
        if (uart->driver)
            count = uart->driver->write(uart, (const uint8_t *)line + sent, count);
    }
    return sent == length;
}

void console_log_line(void)
{
    if (WITH_LOG)
        log_write(line, length);
    sent = length;
}

void console_begin_line(const char *format, ...)
{
    FORMAT_LINE(strlen(PREFIX), format);
}

void console_extend_line(const char *format, ...)
{
    FORMAT_LINE(length - strlen(ENDING), format);
}

void console_announce(const char *format, ...)
{
    FORMAT_LINE(strlen(PREFIX), format);
    if (WITH_LOG || system_config.console->owner)
        console_log_line();
    while (!console_send())
        cpu_relax();
}

void panic(const char *format, ...)
{
    FORMAT_LINE(strlen(PREFIX), format);
    while (!console_send())
        cpu_relax();
    console_begin_line("the secure OS has halted");
    while (!console_send())
        cpu_relax();
    for (;;)
        cpu_wait_for_interrupt();
}
