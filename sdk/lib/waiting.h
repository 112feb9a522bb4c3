#ifndef RM_WAITING_H
#define RM_WAITING_H

/* What the library does as a job ends. It is weak: pool.c, if it is linked, has more to do. */
void rm_before_waiting(void);

#endif
