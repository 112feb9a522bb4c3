#ifndef RM_PRINT_H
#define RM_PRINT_H

#include <stdbool.h>

/* Moves queued text a step towards Linux. Returns true while some of it may still get there. */
bool rm_print_flush(void);

#endif
