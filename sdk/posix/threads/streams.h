#ifndef POSIX_STREAMS_H
#define POSIX_STREAMS_H

/* From now on, a task never waits to print. */
void streams_lend_to_tasks(void);

#endif
