/*
 * The I/O process serves an enclave until that restarts. It shares memory with the enclave, so it
 * must be treated as compromised.
 */
#ifndef PROXY_IO_PROCESS_H
#define PROXY_IO_PROCESS_H

#include "programs.h"
#include "sandbox.h"

/* The I/O process exits with this status once the enclave has restarted. */
#define EXIT_ENCLAVE_RESTARTED 3

/*
 * Call it as root, in a child of the supervisor. It writes one byte to `notify_fd` when the enclave
 * has its rings, and another if the program ends. `broker` is the socket for
 * broker_ask.
 */
__attribute__((noreturn)) void io_process_run(const struct sandbox *sandbox,
                                              const struct program *program, int notify_fd,
                                              int broker);

#endif
