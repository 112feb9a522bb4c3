/*
 * For `ringmaster profile`. A job is followed from one of the program's own waits to the next, over
 * as many budgets as it takes. Stacks are painted, and what that costs is left out of the times.
 */
#include "probe.h"

/* As the kernel's, which paints one page of each stack. */
#define PAINT 0xa5a5a5a5a5a5a5a5UL

#define WORDS_PER_PAGE (RM_PAGE_SIZE / sizeof(uint64_t))

struct times {
    int64_t so_far, longest, start_up;
    uint64_t jobs;
    bool is_finishing, has_started;
    uint64_t stack_top, stack;
};

static struct profile {
    struct times main;
    uint64_t heap;
} profiles[DRILL_PROFILES ? DRILL_ENCLAVES : 1];

static struct times task_times[DRILL_PARTS + 1];

WRAP(enclave_terminate);
WRAP(memory_donate);
WRAP(memory_init);
WRAP(memory_map);
WRAP(memory_take_back);
WRAP(memory_unmap);

static struct times *times_of(const struct enclave *enclave, const struct task *task)
{
    static const size_t first_rows[DRILL_ENCLAVES] = DRILL_FIRST_TASK_ROWS;
    size_t index = enclave_index(enclave);

    return task ? &task_times[first_rows[index] + (size_t)(task - enclave->threads->queue.tasks)]
                : &profiles[index].main;
}

void profile_at_call(const struct enclave *enclave)
{
    const uint64_t *x = enclave->context.x;

    if (is_finishing(enclave))
        times_of(enclave, running_task(enclave))->is_finishing = true;
    if (x[8] == RM_SYS_TASK_CREATE && enclave->threads && x[0] < enclave->threads->queue.count)
        times_of(enclave, &enclave->threads->queue.tasks[x[0]])->stack_top = x[2];
}

void profile_at_charge(const struct enclave *enclave, const struct task *thread, uint64_t time)
{
    struct times *times = times_of(enclave, thread);

    times->so_far += (int64_t)time;
    if (!times->is_finishing)
        return;
    int64_t *longest = times->has_started || thread ? &times->longest : &times->start_up;

    *longest = times->so_far > *longest ? times->so_far : *longest;
    times->jobs += longest == &times->longest;
    times->so_far = times->is_finishing = false;
    times->has_started = true;
}

/* The bytes of that page from its lowest used word up. The first page holds zeroes, as tasks' do.
 */
static uint64_t used_of(const uint64_t *page, uint64_t unused)
{
    size_t word = 0;

    while (word < WORDS_PER_PAGE && page[word] == unused)
        word++;
    return (WORDS_PER_PAGE - word) * sizeof *page;
}

/* Stack probes touch every page, so the first unused one past the mark ends the search. */
static void measure_stack(const struct enclave *enclave)
{
    uint64_t *mark = &times_of(enclave, NULL)->stack;
    const uint64_t *page;

    for (uint64_t above = *mark / RM_PAGE_SIZE * RM_PAGE_SIZE;
         (page = memory_word(enclave, RM_STACK_TOP - above - RM_PAGE_SIZE));
         above += RM_PAGE_SIZE) {
        uint64_t used = used_of(page, above ? PAINT : 0);

        if (!used && above >= *mark)
            return;
        *mark = above + used > *mark ? above + used : *mark;
    }
}

static void measure_task_stacks(const struct enclave *enclave)
{
    for (size_t i = 0; enclave->threads && i < enclave->threads->queue.count; i++) {
        struct times *times = times_of(enclave, &enclave->threads->queue.tasks[i]);
        uint64_t end = RM_WHOLE_PAGES(times->stack_top);
        const uint64_t *page;

        /* Down to its guard page. */
        for (; end && (page = memory_word(enclave, end - RM_PAGE_SIZE)); end -= RM_PAGE_SIZE) {
            uint64_t lowest = end - used_of(page, 0);

            if (lowest < end && lowest + times->stack < times->stack_top)
                times->stack = times->stack_top - lowest;
        }
    }
}

/* That many of the stack's lowest pages, which the heap has just lent it, but none above `limit`.
 */
static void paint(const struct enclave *enclave, uint64_t pages, uint64_t limit)
{
    for (uint64_t at = enclave->stack_end; pages-- && at + RM_PAGE_SIZE <= limit;
         at += RM_PAGE_SIZE) {
        uint64_t *page = memory_word(enclave, at);

        if (page)
            memset(page, (uint8_t)PAINT, RM_PAGE_SIZE);
    }
}

/* Around a change of the heap. Nothing preempts it, so all its time is the probe's. */
static void look_at_stack(const struct enclave *enclave, uint64_t freed)
{
    uint64_t masks = READ_SYSREG(daif);

    cpu_mask_interrupts();
    uint64_t start = cpu_counter();

    if (freed)
        paint(enclave, RM_WHOLE_PAGES(freed) / RM_PAGE_SIZE,
              RM_STACK_TOP - times_of(enclave, NULL)->stack);
    else
        measure_stack(enclave);
    times_of(enclave, running_task(enclave))->so_far -= (int64_t)(cpu_counter() - start);
    WRITE_SYSREG(daif, masks);
}

static void note_heap(const struct enclave *enclave, uint64_t end)
{
    uint64_t *mark = &profiles[enclave_index(enclave)].heap;

    *mark = RM_WHOLE_PAGES(end) > *mark ? RM_WHOLE_PAGES(end) : *mark;
}

void __wrap_memory_init(struct enclave *enclave, uint8_t *start, uint64_t size,
                        uint64_t program_end)
{
    __real_memory_init(enclave, start, size, program_end);
    if (DRILL_PROFILES)
        paint(enclave, UINT64_MAX, RM_STACK_TOP - RM_PAGE_SIZE);
}

int64_t __wrap_memory_map(void *subject)
{
    if (!DRILL_PROFILES)
        return __real_memory_map(subject);
    const struct enclave *enclave = subject;
    const uint64_t *x = enclave->context.x;
    uint64_t heap = RM_IMAGE_BASE + enclave->memory - enclave->heap_pages * RM_PAGE_SIZE;

    look_at_stack(enclave, 0);
    int64_t status = __real_memory_map(subject);

    if (status == 0)
        note_heap(enclave, x[1] - heap + x[0]);
    if (status == 0 && x[2])
        look_at_stack(enclave, x[2]);
    return status;
}

int64_t __wrap_memory_unmap(void *subject)
{
    if (!DRILL_PROFILES)
        return __real_memory_unmap(subject);
    const struct enclave *enclave = subject;

    look_at_stack(enclave, 0);
    int64_t status = __real_memory_unmap(subject);

    if (status == 0)
        look_at_stack(enclave, enclave->context.x[1]);
    return status;
}

uint8_t *__wrap_memory_donate(struct enclave *enclave, uint64_t size)
{
    if (DRILL_PROFILES)
        look_at_stack(enclave, 0);
    uint8_t *pages = __real_memory_donate(enclave, size);

    if (DRILL_PROFILES && pages)
        note_heap(enclave, (uint64_t)(pages - enclave->heap) + size);
    return pages;
}

void __wrap_memory_take_back(struct enclave *enclave, uint8_t *pages, uint64_t size)
{
    for (const struct enclave *child = DRILL_PROFILES ? enclave->first_child : NULL; child;
         child = child->next_sibling)
        if (child->ram == pages)
            measure_stack(child);
    if (DRILL_PROFILES)
        look_at_stack(enclave, 0);
    __real_memory_take_back(enclave, pages, size);
    if (DRILL_PROFILES)
        look_at_stack(enclave, size);
}

void __wrap_enclave_terminate(struct enclave *enclave, bool faulted)
{
    if (DRILL_PROFILES) {
        times_of(enclave, NULL)->is_finishing = true;
        profile_at_charge(enclave, NULL, 0);
        times_of(enclave, NULL)->has_started = false;
        measure_stack(enclave);
        measure_task_stacks(enclave);
    }
    __real_enclave_terminate(enclave, faulted);
}

void profile_say(void)
{
    for (size_t i = 0; i < system_config.enclave_count; i++) {
        const struct enclave *enclave = &system_config.enclaves[i];
        const struct times *own = &profiles[i].main;
        /* With tasks, `main` shares each job with them. */
        int64_t longest =
            enclave->threads ? (int64_t)enclave->task->stats.longest_run : own->longest;

        if (enclave->ram && enclave->stack_end) {
            measure_stack(enclave);
            measure_task_stacks(enclave);
        }
        probe_say("profile %zu %lu %ld %ld %ld %lu %lu %lu %lu", i, own->jobs, longest,
                  own->start_up, own->so_far, own->stack, profiles[i].heap,
                  enclave->shared.committed * RM_PAGE_SIZE,
                  enclave->heap_pages * RM_PAGE_SIZE + enclave->reserved_stack);
    }
    for (int row = 0; row != DRILL_PARTS; row++) {
        const struct times *own = &task_times[row];

        probe_say("task %d %lu %ld 0 %ld %lu", row, own->jobs, own->longest, own->so_far,
                  own->stack);
    }
}
