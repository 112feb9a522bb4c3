/*
 * Balances a pendulum at 100 Hz, and logs each step. Nothing here is particular to an enclave.
 * The argument, if any, is a serial port to record on, as an oscilloscope would.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "plant.h"

#define SECOND 1000000000
#define PERIOD (SECOND / 100)

#define PROPORTIONAL       40.0
#define INTEGRAL           30.0
#define DERIVATIVE         4.0
#define MOTORS_GREATEST    20.0
#define ANGLE_AT_THE_START 0.05

static int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static void sleep_until(int64_t time)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){time / SECOND, time % SECOND}, NULL);
}

static double acceleration_for(double angle, double seconds_since_last)
{
    static double sum, last = ANGLE_AT_THE_START;
    double slope = (angle - last) / seconds_since_last;

    sum += angle * seconds_since_last;
    last = angle;
    double wanted = PROPORTIONAL * angle + INTEGRAL * sum + DERIVATIVE * slope;

    return fmax(-MOTORS_GREATEST, fmin(MOTORS_GREATEST, wanted));
}

int main(int argc, char **argv)
{
    struct plant plant = {.angle = ANGLE_AT_THE_START};
    FILE *probe = argc > 1 ? fopen(argv[1], "w") : NULL;

    if (argc > 1 && !probe) {
        perror(argv[1]);
        return 1;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    const int64_t start = now();

    for (int64_t last = start;;) {
        sleep_until(last + PERIOD - (last - start) % PERIOD);
        int64_t time = now(), milliseconds = (time - start) / 1000000;

        plant_advance(&plant, milliseconds, probe);
        plant.cart_acceleration = acceleration_for(plant.angle, (double)(time - last) / SECOND);
        if (probe) {
            (void)fprintf(probe, "loop %" PRId64 " %" PRId64 "\n", milliseconds,
                          (time - last) / 1000);
            (void)fflush(probe);
        }
        printf("%6" PRId64 " ms: angle %+.4f rad, cart %+.2f m/s2\n", milliseconds, plant.angle,
               plant.cart_acceleration);
        last = time;
    }
}
