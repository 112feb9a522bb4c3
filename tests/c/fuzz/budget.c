/* The time that enclaves really get, by the fake clock, held against their budgets. */
#include "fuzz.h"

/* One period of an enclave and its children. */
static struct period {
    uint64_t release;
    uint64_t used[ENCLAVES];
} periods[ENCLAVES];

void budget_charge(const struct enclave *enclave, uint64_t ticks)
{
    const struct enclave *head = enclave->parent ? enclave->parent : enclave;
    const struct task *task = head->task;
    struct period *period = &periods[enclave_index(head)];
    uint64_t prices = 0;

    REQUIRE(task->state != TASK_STOPPED, "no child outlives its parent");
    REQUIRE(task->release <= cpu->now - ticks, "no job runs before its release");
    if (task->release != period->release) {
        REQUIRE(!period->release || task->release >= period->release + task->period,
                "releases are a period apart");
        *period = (struct period){.release = task->release};
    }
    period->used[enclave_index(enclave)] += ticks;
    for (const struct enclave *child = head->first_child; child; child = child->next_sibling) {
        REQUIRE(period->used[enclave_index(child)] <= child->task->budget,
                "a child keeps to its budget");
        prices += period->used[enclave_index(child)] ? child->task->price : 0;
    }
    REQUIRE(period->used[enclave_index(head)] <= task->allowed &&
                task->allowed + prices <= task->budget,
            "a family keeps to the parent's budget");
}
