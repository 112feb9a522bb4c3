/* Enclaves that end in every way. Each goes by its name. */

#include "../check.h"

static struct rm_ending outcome(const char *name, int signal)
{
    struct rm_ending ending;
    int child = rm_spawn(name);

    CHECK(child >= 0 && rm_spawn(name) == -RM_EBUSY);
    CHECK(!signal || rm_signal_child(child, signal) == 0);
    while (rm_reap(child, &ending) == -RM_EAGAIN)
        rm_wait_event(RM_NEVER);
    CHECK(rm_reap(child, &ending) == -RM_ECHILD);
    return ending;
}

static int be_parent(void)
{
    CHECK(rm_spawn("phoenix") == -RM_ENOENT);
    CHECK(outcome("waiter", RM_SIGTERM).status == 5);
    CHECK(outcome("waiter", RM_SIGKILL).signal == RM_SIGKILL);
    CHECK(outcome("sleeper", RM_SIGTERM).status == 128 + RM_SIGTERM);
    CHECK(outcome("crasher", 0).signal == RM_SIGSEGV);
    CHECK(rm_spawn("waiter") >= 0);
    return 0;
}

int main(int argc, char **argv)
{
    volatile char *bytes = (char[1]){0};

    if (is(argv[0], "parent"))
        return be_parent();
    if (is(argv[0], "waiter") || is(argv[0], "sleeper"))
        return rm_wait_event(RM_NEVER) == RM_EVENT_SIGNAL ? 5 : 6;
    if (is(argv[0], "refuser"))
        return 3;
    rm_printf("life %lu\n", rm_restarts());
    rm_printf("last words\n");
    if (is(argv[0], "overflower"))
        return bytes[argc];
    if (rm_restarts() < 2)
        __builtin_trap();
    return 0;
}
