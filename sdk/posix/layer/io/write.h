/* These copy the program's data into a write queue, and wait if it is full. */
#ifndef POSIX_WRITE_H
#define POSIX_WRITE_H

#include "../core/write_queue.h"

long file_write(struct file *file, struct cursor *from, uint64_t offset);

/* Queues one datagram or a connect, which can be neither split nor merged. */
long send_message(struct file *file, uint8_t opcode, struct cursor *from, const void *address,
                  socklen_t address_size);

/* `address` may be NULL, for the socket's peer. */
long send_datagram(struct file *file, struct cursor *from, const void *address,
                   socklen_t address_size);

/* Ends a stream socket's output after its queued writes, without waiting for them. */
int queue_shutdown(struct file *file);

#endif
