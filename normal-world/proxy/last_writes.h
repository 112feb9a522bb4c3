/* Finishes the writes that an enclave had accepted when it faulted. */
#ifndef PROXY_LAST_WRITES_H
#define PROXY_LAST_WRITES_H

#include <liburing.h>

/* Those that the enclave has listed, only once, and then this text for standard output. */
void last_writes_finish(const struct io_uring *ring, const void *text, size_t size);

#endif
