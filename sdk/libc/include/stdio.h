/*
 * The part of <stdio.h> that the secure world has: %d %i %u %x %X %c %s %p %f and %%, with the
 * flags - + 0, a width, a precision and the sizes hh h l ll z. %f takes at most 9 decimals and
 * values below 2^64, and may differ from a hosted library in the last digit. Any other conversion
 * fails with -1. To print, see rm_printf.
 */
#ifndef RINGMASTER_STDIO_H
#define RINGMASTER_STDIO_H

#include <stdarg.h>
#include <stddef.h>

__attribute__((format(printf, 3, 4))) int snprintf(char *to, size_t size, const char *format, ...);
int vsnprintf(char *to, size_t size, const char *format, va_list arguments);

#define RM_USE_RM_PRINTF __attribute__((unavailable("use rm_printf, from <ringmaster.h>")))
RM_USE_RM_PRINTF int printf(const char *format, ...);
RM_USE_RM_PRINTF int puts(const char *text);

#endif
