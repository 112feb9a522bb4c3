/* The calls that calls.c times. direct.c and bare_ring.c each make them in their own way. */
#ifndef CALLS_H
#define CALLS_H

#include <stdbool.h>
#include <stddef.h>

bool calls_prepare(void);

/* These return what Linux's calls do, but any negative value for a failure. */
long call_nothing(void);
long call_open(const char *path);
long call_create(const char *path);
long call_unlink(const char *path);
long call_close(int file);
long call_read(int file, void *bytes, size_t size);
long call_write(int file, const void *bytes, size_t size);
long call_stat(const char *path);
long call_fstat(int file);

#endif
