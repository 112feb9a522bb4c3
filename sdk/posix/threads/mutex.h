#ifndef POSIX_MUTEX_H
#define POSIX_MUTEX_H

/* Releases the robust mutexes of the calling thread, which is ending. */
void mutexes_abandon(void);

#endif
