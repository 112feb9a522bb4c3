/* Which way to fly. Everything is in metres. */
#ifndef STEERING_H
#define STEERING_H

#include <stddef.h>

struct point {
    float north, east;
};

float distance_between(struct point a, struct point b);

/* The goal, if the way is clear; or a point past the echoes; or `here`, if there is no way. */
struct point steer(struct point here, struct point goal, const struct point *echoes, size_t count);

#endif
