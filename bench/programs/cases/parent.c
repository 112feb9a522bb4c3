/* Usage: parent COUNT SECONDS. Starts its child once for each case, and prints how that ended. */
#include <ringmaster.h>
#include <ringmaster/channel.h>

static int number_in(const char *text)
{
    int number = 0;

    while (*text)
        number = 10 * number + (*text++ - '0');
    return number;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (int number = 0; number < number_in(argv[1]); number++) {
        uint64_t limit = rm_now_ns() + (uint64_t)number_in(argv[2]) * 1000000000;
        struct rm_ending ending;

        if (rm_channel_send(rm_channel_open("number"), &number, sizeof number) < 0)
            __builtin_trap();
        int child = rm_spawn("case");

        if (child < 0)
            __builtin_trap();
        while (rm_reap(child, &ending) == -RM_EAGAIN) {
            if (rm_now_ns() > limit)
                rm_signal_child(child, RM_SIGKILL);
            rm_wait_period();
        }
        rm_printf("<enclave %d: signal %d status %d>\n", number, ending.signal, ending.status);
        do
            rm_wait_period();
        while (rm_print_flush());
    }
    return 0;
}
