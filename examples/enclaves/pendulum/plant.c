#include "plant.h"

#include <inttypes.h>
#include <math.h>

#define GRAVITY 9.81
#define LENGTH  0.3
#define STEP    0.001
#define FLAT    1.5707963

/* An angular acceleration that never settles, so that the controller always has work. */
static double draught(double seconds)
{
    return 1.5 * sin(2.3 * seconds) + sin(7.1 * seconds);
}

static void step(struct plant *plant)
{
    double pull = GRAVITY * sin(plant->angle) - plant->cart_acceleration * cos(plant->angle);

    plant->angular_speed += (pull / LENGTH + draught((double)plant->milliseconds * STEP)) * STEP;
    plant->angle = fmax(-FLAT, fmin(FLAT, plant->angle + plant->angular_speed * STEP));
}

void plant_advance(struct plant *plant, int64_t milliseconds, FILE *probe)
{
    while (plant->milliseconds < milliseconds) {
        if (fabs(plant->angle) < FLAT)
            step(plant);
        if (++plant->milliseconds % 10 == 0 && probe)
            (void)fprintf(probe, "angle %" PRId64 " %ld\n", plant->milliseconds,
                          lround(plant->angle * 1e6));
    }
}
