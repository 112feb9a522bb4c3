#include "steering.h"

#include <math.h>
#include <stdbool.h>

#define LOOK_AHEAD 14.0F
#define CLEARANCE  2.5F
#define TURN_STEP  0.0873F /* 5 degrees */
#define TURNS      24

float distance_between(struct point a, struct point b)
{
    return hypotf(a.north - b.north, a.east - b.east);
}

static bool is_clear(struct point here, struct point way, float length, const struct point *echoes,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float north = echoes[i].north - here.north, east = echoes[i].east - here.east;
        float along = north * way.north + east * way.east;

        if (along > 0 && along < length && fabsf(north * way.east - east * way.north) < CLEARANCE)
            return false;
    }
    return true;
}

struct point steer(struct point here, struct point goal, const struct point *echoes, size_t count)
{
    /* Keeping to one side stops it from dithering in front of an obstacle. */
    static int side = 1;
    float bearing = atan2f(goal.east - here.east, goal.north - here.north);
    float length = fminf(LOOK_AHEAD, distance_between(here, goal) + CLEARANCE);

    for (int tried = 0; tried < 2; tried++, side = -side) {
        for (int turn = 0; turn <= TURNS; turn++) {
            float heading = bearing + (float)(side * turn) * TURN_STEP;
            struct point way = {cosf(heading), sinf(heading)};

            if (!is_clear(here, way, length, echoes, count))
                continue;
            if (turn == 0)
                return goal;
            return (struct point){here.north + length * way.north, here.east + length * way.east};
        }
    }
    return here;
}
