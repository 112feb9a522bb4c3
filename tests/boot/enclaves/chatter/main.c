/* Two tasks and a busy `main` all print and do I/O at once, without the C library. */
#include <ringmaster/io.h>
#include <ringmaster/promise.h>
#include <ringmaster/tasks.h>

#define LINES 100

static struct task {
    const char *name;
    int lines, writes, failures;
    rm_promise write;
} tasks[] = {{.name = "fast"}, {.name = "slow"}};

static void job(void *argument)
{
    struct task *task = argument;
    uint8_t bytes[8];
    void *page;
    int result;

    if (!rm_proxy_number() || task->lines == LINES)
        return;
    task->lines += rm_printf("%s line %d\n", task->name, task->lines) > 0;
    task->failures += rm_random(bytes, sizeof bytes) < 0;
    task->failures += rm_memory_map(1, &page) < 0 || rm_memory_unmap(page, 1) < 0;
    if (task->write && rm_promise_poll(task->write, &result)) {
        task->failures += result != 1;
        task->writes++;
        task->write = 0;
    }
    if (!task->write)
        task->write = rm_promise_write(2, ".", 1, RM_CURRENT_OFFSET);
}

int main(void)
{
    int submitted = 0, completed = 0, wrong = 0;
    struct rm_outcome outcome;
    uint8_t bytes[64];

    for (int i = 0; i < 2; i++)
        rm_task_create(tasks[i].name, job, &tasks[i], 4096);
    rm_tasks_start();
    while (!rm_proxy_number())
        rm_wait_period();
    while (tasks[0].lines < LINES || tasks[1].lines < LINES) {
        struct rm_entry *entry = submitted - completed < 4 ? rm_get_entry() : NULL;

        wrong += rm_random(bytes, sizeof bytes) < 0;
        if (entry)
            rm_set_data(entry, (uint64_t)submitted++);
        rm_submit();
        if (rm_peek(&outcome) == 0)
            wrong += outcome.user_data != (uint64_t)completed++ || outcome.result != 0;
    }
    while (rm_printf("chatter: completed=%d wrong=%d writes=%d\n", completed,
                     wrong + tasks[0].failures + tasks[1].failures,
                     tasks[0].writes < tasks[1].writes ? tasks[0].writes : tasks[1].writes) < 0)
        rm_wait_period();
    return 0;
}
