#ifndef POSIX_PROCESS_H
#define POSIX_PROCESS_H

/* Before main, once rm_getenv works. */
void process_start(void);

#endif
