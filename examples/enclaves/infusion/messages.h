/* What the pump's three enclaves tell each other. */
#ifndef MESSAGES_H
#define MESSAGES_H

#include <stdint.h>

/* From the dosing loop, in every job. */
struct progress {
    uint64_t life;
    uint64_t steps; /* of the motor, in that life */
};

enum happening {
    DOSING,
    LOOP_HUNG,
    LOOP_FAILED,
    LOOP_GAVE_UP,
    LINUX_DOWN,
    LINUX_UP,
};

/* From the supervisor to the logger. */
struct event {
    enum happening what;
    uint64_t steps; /* since power-on */
};

#endif
