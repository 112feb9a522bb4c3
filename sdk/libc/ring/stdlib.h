/* The part of <stdlib.h> that a `ring` program has. */
#ifndef RINGMASTER_STDLIB_H
#define RINGMASTER_STDLIB_H

#include <stddef.h>

#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1

__attribute__((noreturn)) void abort(void);
__attribute__((noreturn)) void exit(int status) __asm__("rm_exit");

/* It takes up to 32 functions. */
int atexit(void (*function)(void));

#define abs(value)   __builtin_abs(value)
#define labs(value)  __builtin_labs(value)
#define llabs(value) __builtin_llabs(value)

#endif
