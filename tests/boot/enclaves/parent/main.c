/* Sees each of its children to a different end. */
#include "../common.h"

static volatile unsigned notices;

static void count(int signal)
{
    notices += signal == RM_SIGCHLD;
}

static void await_end(const char *label, int child)
{
    struct rm_ending ending = {-1, -1};

    while (rm_reap(child, &ending) == -RM_EAGAIN)
        rm_wait_event(RM_NEVER);
    say("%s: signal=%d status=%d\n", label, ending.signal, ending.status);
}

static void signal_and_await(const char *label, const char *name, int signal)
{
    int child = rm_spawn(name);

    wait_periods(5);
    rm_signal_child(child, signal);
    await_end(label, child);
}

static void misuse(void)
{
    struct rm_ending ending;
    int child = rm_spawn("lingers");
    int twice = rm_spawn("lingers");
    int running = rm_reap(child, &ending);
    int no_signal = rm_signal_child(child, RM_SIGNAL_LIMIT);
    int strangers = 0;

    for (int handle = -1; handle < 256; handle++)
        strangers += handle != child && rm_signal_child(handle, RM_SIGKILL) != -RM_ECHILD;
    rm_signal_child(child, RM_SIGKILL);
    rm_reap(child, &ending);
    say("misuse: twice=%d running=%d no_signal=%d strangers=%d reaped=%d not_ours=%d\n", twice,
        running, no_signal, strangers, rm_reap(child, &ending), rm_spawn("orphan"));
}

int main(void)
{
    rm_on_signal(RM_SIGCHLD, count);
    await_end("exited", rm_spawn("exits"));
    await_end("respawned", rm_spawn("exits"));
    await_end("faulted", rm_spawn("faults"));
    signal_and_await("signalled", "obeys", RM_SIGUSR1);
    signal_and_await("killed", "lingers", RM_SIGKILL);
    say("parent: notices=%u\n", notices);
    misuse();
    return 0;
}
