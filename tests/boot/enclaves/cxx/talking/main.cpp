// A task prints more than the queue holds before Linux has booted, and prints again afterwards.
#include <atomic>
#include <iostream>
#include <string>

#include <ringmaster.h>
#include <ringmaster/tasks.h>

namespace
{

constexpr int LINES = 12;
std::atomic<bool> has_ended;

void talk(void * /*unused*/)
{
    static int lines;

    if (lines < LINES) {
        std::cout << "filler " + std::to_string(lines++) + ' ' + std::string(990, '.') + '\n'
                  << std::flush;
    } else if (!has_ended && !rm_print_flush()) {
        const rm_stats stats = rm_get_stats();

        std::cout << "talk: good=" + std::to_string(static_cast<int>(std::cout.good())) +
                         " overruns=" + std::to_string(stats.overruns) + '\n';
        has_ended = true;
    }
}

} // namespace

int main()
{
    if (rm_task_create("talk", talk, nullptr, 8192) != 0 || rm_tasks_start() != 0)
        return 1;
    while (!has_ended)
        rm_wait_period();
}
