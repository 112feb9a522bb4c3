/*
 * Write-behind. A write is copied to shared memory and joins a lane, whose requests Linux carries
 * out one after the other. All blocking files share a lane, so Linux sees their writes in the
 * program's order. A file that may stall without stalling the program has a lane of its own.
 */
#ifndef POSIX_WRITING_H
#define POSIX_WRITING_H

#include "cursor.h"
#include "file.h"

/* Room for a socket's address, before a request's data. */
#define ADDRESS_ROOM ((uint32_t)sizeof(struct sockaddr_storage))

long writing_write(struct file *file, struct cursor *from, uint64_t offset);

/* Queues one datagram or a connect, which can be neither split nor joined. */
long writing_send_whole(struct file *file, uint8_t opcode, struct cursor *from, const void *address,
                        socklen_t address_size);

/* Whether Linux has done all that must come before a call of any other kind. */
bool writing_has_settled(void);

bool writing_is_idle(void);

/* Whether a read of this file could miss something that the program has written. */
bool writing_holds_up(const struct file *reader);

/* How much a read of the program's own pipe can wait for: all, once the other end is closed. */
size_t writing_bytes_in_pipe(const struct file *reader);

/* Whether a write would be taken at once. */
bool writing_has_room(const struct file *file);

/* Gives up what a close makes pointless: its connect, or the writes to a pipe that it reads. */
void writing_stop(struct file *closed);

void writing_resume(void);

#endif
