/* Socket addresses come from Linux, so they are validated before the program sees them. */
#ifndef POSIX_ADDRESS_H
#define POSIX_ADDRESS_H

#include "file.h"

/*
 * Copies an address out as accept does, or fails with EPROTO. `given` must be in private memory,
 * and `address` may be NULL.
 */
int address_copy_out(const struct file *socket, const struct sockaddr_storage *given,
                     socklen_t length, void *address, socklen_t *size);

/* These return the port of an address that the program gave, or 0 if it has none. */
uint16_t address_port(const void *address, socklen_t size);

/* This one also returns 0 unless the address leads back to this machine. */
uint16_t loopback_port(const void *address, socklen_t size);

#endif
