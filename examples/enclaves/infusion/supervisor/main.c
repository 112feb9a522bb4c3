/* Holds the prescription, keeps the total over the loop's restarts, and notes what happens. */
#include <ringmaster/channel.h>
#include <ringmaster/supervise.h>

#include "../messages.h"

#define STEPS_PER_SECOND 200
#define JOBS_PER_REPORT  100

static struct progress latest;
static uint64_t earlier_steps;

static void note(enum happening what)
{
    struct event event = {what, earlier_steps + latest.steps};

    rm_channel_send(rm_channel_open("events"), &event, sizeof event);
}

static void count_steps(int channel)
{
    struct progress now;

    if (rm_channel_receive(channel, &now, sizeof now, NULL) < 0)
        return;
    if (now.life != latest.life)
        earlier_steps += latest.steps;
    latest = now;
}

static void watch_loop(int peer)
{
    static enum rm_state last_state = RM_STATE_RUNNING;
    struct rm_peer_stats loop;

    if (rm_peer_get_stats(peer, &loop) < 0 || loop.state == last_state)
        return;
    if (loop.state == RM_STATE_RESTARTING)
        note(loop.cause == RM_CAUSE_WATCHDOG ? LOOP_HUNG : LOOP_FAILED);
    else if (loop.state == RM_STATE_STOPPED)
        note(LOOP_GAVE_UP);
    last_state = loop.state;
}

static void watch_linux(void)
{
    static bool was_up;

    if (rm_linux_is_up() != was_up) {
        was_up = !was_up;
        note(was_up ? LINUX_UP : LINUX_DOWN);
    }
}

int main(void)
{
    int loop = rm_peer_open("dosing"), progress = rm_channel_open("progress");

    rm_channel_send(rm_channel_open("prescription"), &(uint32_t){STEPS_PER_SECOND},
                    sizeof(uint32_t));
    for (unsigned job = 1;; job++) {
        rm_wait_period();
        count_steps(progress);
        watch_loop(loop);
        watch_linux();
        if (job % JOBS_PER_REPORT == 0)
            note(DOSING);
    }
}
