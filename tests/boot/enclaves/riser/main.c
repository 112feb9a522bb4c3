/* Uses up three budgets before it first waits, and two later. It exits with the kernel's count. */
#include <ringmaster.h>

static void use_up(uint64_t budgets)
{
    for (uint64_t end = rm_get_stats().jobs + budgets; rm_get_stats().jobs < end;) {
    }
}

int main(void)
{
    use_up(3);
    rm_wait_period();
    use_up(2);
    return (int)rm_get_stats().overruns;
}
