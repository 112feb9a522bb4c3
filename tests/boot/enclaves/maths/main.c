/* A `ring` program with libm, in a task too. With an argument, it gives up at one of four lines. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include <ringmaster/tasks.h>

static volatile double angle = M_PI / 6, sine;

static void job(void *unused)
{
    sine = sin(angle);
}

static void give_up(char way)
{
    if (way == 'a')
        abort(); /* first abort */
    rm_wait_period();
    if (way == 'b')
        abort();        /* second abort */
    assert(way != 'c'); /* first assert */
    rm_wait_period();
    assert(way != 'd'); /* second assert */
}

int main(int argc, char **argv)
{
    if (argc > 1)
        give_up(argv[1][0]);
    if (rm_task_create("wave", job, NULL, 4096) || rm_tasks_start())
        return EXIT_FAILURE;
    while (sine == 0)
        rm_wait_period();
    rm_printf("sin %.3f, exp %.3f, atan2f %.3f\n", sine, exp(sine), atan2f((float)sine, 1));
    return EXIT_SUCCESS;
}
