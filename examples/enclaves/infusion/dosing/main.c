/* Steps the pump's motor at the prescribed rate. It shares no memory with Linux. */
#include <ringmaster/channel.h>

#include "../messages.h"

#define ENABLE          (1U << 2)
#define STEP            (1U << 3)
#define JOBS_PER_SECOND 1000

/* The bug that the variant `faulty` sets off. */
static void await_encoder(void)
{
    for (volatile bool has_moved = false; !has_moved;) {
    }
}

int main(void)
{
    int pins = rm_device_open("gpio1");
    int prescription = rm_channel_open("prescription"), report = rm_channel_open("progress");
    struct progress progress = {.life = rm_restarts()};
    uint32_t steps_per_second = 0, owed = 0;

    for (;; rm_wait_period()) {
        rm_channel_receive(prescription, &steps_per_second, sizeof steps_per_second, NULL);
        owed += steps_per_second;
        bool steps = owed >= JOBS_PER_SECOND;

        owed %= JOBS_PER_SECOND;
        progress.steps += steps;
        rm_device_write(
            pins, (uint8_t[]){ENABLE | STEP, (steps_per_second ? ENABLE : 0) | (steps ? STEP : 0)},
            2);
        rm_channel_send(report, &progress, sizeof progress);
        if (progress.steps == 100 && progress.life == 0 && rm_getenv("ENCODER_STICKS"))
            await_encoder();
    }
}
