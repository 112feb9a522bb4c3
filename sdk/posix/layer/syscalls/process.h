/* The program's start and exit, and the queries about its resources, are served here. */
#ifndef POSIX_PROCESS_H
#define POSIX_PROCESS_H

#include <ringmaster/abi/failures.h>

/* Call this before main and any system call, once rm_getenv works. */
void process_start(void);

/* Call this before printing why the program aborts. */
void rm_buffer_last_line(void);

/* Raises SIGABRT, and faults unless the handler leaves by a jump. */
_Noreturn void process_abort(enum rm_failure failure, const void *caller);

/* Only a program that is linked with -lringmaster-sealed has this. */
void rm_sealed_start(const char *settings);

#endif
