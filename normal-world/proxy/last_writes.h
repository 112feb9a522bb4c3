/* Finishes the writes that an enclave had accepted when it faulted. */
#ifndef PROXY_LAST_WRITES_H
#define PROXY_LAST_WRITES_H

#include <liburing.h>

/* Does nothing unless the enclave has left some, and only once. */
void last_writes_finish(const struct io_uring *ring);

#endif
