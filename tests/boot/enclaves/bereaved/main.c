/*
 * Each argument is a way for the child, which comes first, to end: by `itself`, or by a `kill` once
 * it has printed, or `early`, before its first job. Then this ends too, with the child running if
 * the last way is `orphan`.
 */
#include <ringmaster.h>
#include <string.h>

static void let_it_print(void)
{
    for (int period = 0; period < 10; period++)
        rm_wait_period();
}

int main(int argc, char **argv)
{
    for (int way = 2; way < argc; way++) {
        int child = rm_spawn(argv[1]);
        bool by_itself = strcmp(argv[way], "itself") == 0;
        struct rm_ending ending;

        if (!by_itself && strcmp(argv[way], "early") != 0)
            let_it_print();
        if (strcmp(argv[way], "orphan") == 0)
            return 0;
        if (!by_itself)
            rm_signal_child(child, RM_SIGKILL);
        while (rm_reap(child, &ending) == -RM_EAGAIN)
            rm_wait_period();
        if (ending.signal != (by_itself ? RM_SIGSEGV : RM_SIGKILL))
            return 1;
    }
    return 0;
}
