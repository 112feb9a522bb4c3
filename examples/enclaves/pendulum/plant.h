/* The simulated pendulum, on a cart whose acceleration the controller sets. */
#ifndef PLANT_H
#define PLANT_H

#include <stdint.h>
#include <stdio.h>

struct plant {
    int64_t milliseconds;
    double angle; /* radians from upright */
    double angular_speed;
    double cart_acceleration;
};

/* Catches up with the clock. If there is a probe, it gets the angle every 10 ms. */
void plant_advance(struct plant *plant, int64_t milliseconds, FILE *probe);

#endif
