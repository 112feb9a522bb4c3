/* The cores: their clocks and timers, and the kernel's work, which runs on fibers. */
#include <stdlib.h>

#include "arch/aarch64/monitor.h"
#include "fuzz.h"

typedef void (*work_entry)(uint64_t, uint64_t, uint64_t, uint64_t);

struct work_thread {
    struct user_context *context;
    struct fiber *fiber;
    bool running, preempted;
};

struct cpu *cpu;

static struct cpu cpus[CORES];
static struct work_thread threads[ENCLAVES + 1]; /* the last is for reports */
static uint64_t blocks_until_switch = 1;

static void boot(void)
{
    if (cpu->index == 0)
        boot_map_kernel();
    boot_core(cpu->index);
}

int monitor_start_core(uint64_t mpidr)
{
    struct cpu *started = &cpus[mpidr];

    started->index = mpidr;
    started->now = below(1UL << 40);
    started->kernel = started->paused = fiber_create();
    fiber_reset(started->kernel, boot);
    return 0;
}

void cpu_power_on(void)
{
    monitor_start_core(0);
    cpu = &cpus[0];
    fiber_switch(cpu->kernel);
    abort();
}

static void switch_core(void)
{
    struct cpu *other = &cpus[(cpu->index + 1) % CORES];

    if (!other->kernel)
        return;
    cpu->paused = fiber_current();
    cpu = other;
    fiber_switch(other->paused);
}

bool cpu_is_interrupted(void)
{
    return (cpu->timer_on && cpu->now >= cpu->timer) || cpu->stray_interrupt ||
           board_interrupt() != GIC_FIRST_SPECIAL_ID;
}

bool cpu_spend(uint64_t ticks)
{
    if (cpu_is_interrupted())
        return false;
    cpu->now = earlier(cpu->now + ticks, cpu->timer_on ? cpu->timer : SCHED_NEVER);
    board_stir();
    /* A call can come in the very tick in which the timer expires. */
    return one_in(4) || !cpu_is_interrupted();
}

static void leave_work(bool preempted)
{
    cpu->work->preempted = preempted;
    cpu->preemptible = false;
    fiber_switch(cpu->kernel);
}

void cpu_tick(void)
{
    if (!cpu)
        return;
    if (--blocks_until_switch == 0) {
        blocks_until_switch = 1 + below(one_in(2) ? 20 : 600);
        switch_core();
    }
    if (!cpu->preemptible)
        return;
    cpu->now++;
    cpu->stray_interrupt |= one_in(200);
    if (cpu_is_interrupted())
        leave_work(true);
}

void __sanitizer_cov_trace_pc(void)
{
    cpu_tick();
}

static void enter_work(void)
{
    struct user_context *context = cpu->work->context;
    work_entry entry = (work_entry)context->pc;

    context->pc = 0; /* until work_begin replaces this work */
    entry(context->x[0], context->x[1], context->x[2], context->x[3]);
}

static int run_work(struct work_thread *thread, struct user_context *context)
{
    REQUIRE(!thread->running, "work runs on one core at a time");
    if (cpu_is_interrupted())
        return TRAP_INTERRUPT;
    if (!thread->fiber)
        thread->fiber = fiber_create();
    if (context->pc) {
        if (thread->preempted)
            count_event(EVENT_WORK_ABANDONED);
        fiber_reset(thread->fiber, enter_work);
    }
    thread->context = context;
    thread->running = cpu->preemptible = true;
    cpu->work = thread;
    cpu->faulted = false;
    fiber_switch(thread->fiber);
    thread->running = false;
    cpu->work = NULL;
    if (thread->preempted)
        count_event(EVENT_WORK_PREEMPTED);
    return thread->preempted ? TRAP_INTERRUPT : TRAP_SYNCHRONOUS;
}

int cpu_run_user(struct user_context *context)
{
    uint64_t start = cpu->now;
    size_t index = 0;

    while (index < ENCLAVES && context != &enclaves[index].context &&
           context != &enclaves[index].work.context)
        index++;
    cpu->caller = NULL;
    REQUIRE(cpu->timer_on, "nothing runs without the timer");
    if (index == ENCLAVES)
        return run_work(&threads[index], context);

    struct enclave *enclave = &enclaves[index];
    bool is_work = context != &enclave->context;

    REQUIRE(context->pstate == (PSTATE_USER_IRQ | (is_work ? PSTATE_PRIVILEGED : 0)),
            "only work is privileged, and all can be interrupted");
    REQUIRE(cpu->translation_base == ((uintptr_t)enclave->space.root | (index + 1) << 48),
            "an enclave runs in its own address space");
    REQUIRE(cpu->serves_linux || enclave->core->mpidr == cpu->index, "an enclave keeps its core");
    if (!is_work) {
        REQUIRE(!cpu->trainer || cpu->trainer == enclave,
                "no enclave inherits another's branch predictor");
        cpu->trainer = enclave;
    }
    int trap = is_work ? run_work(&threads[index], context) : enclave_run(enclave);

    if (!cpu->serves_linux)
        budget_charge(enclave, cpu->now - start);
    return trap;
}

void fake_mask_interrupts(void)
{
    cpu->preemptible = false;
}

void fake_leave_context(void)
{
    leave_work(false);
}

/* The kernel's own paths take a little time too. */
uint64_t fake_counter(void)
{
    return cpu->now += below(3);
}

void fake_timer_set(uint64_t expiry)
{
    cpu->timer = expiry;
    cpu->timer_on = true;
}

void fake_timer_stop(void)
{
    cpu->timer_on = false;
}

uint64_t fake_timer_expiry(void)
{
    return cpu->timer;
}

void fake_wait_for_interrupt(void)
{
    REQUIRE(cpu->timer_on && cpu->timer != SCHED_NEVER, "an idle core wakes again");
    while (cpu_spend(1000)) {
    }
}

void fake_write_ttbr0_el1(uint64_t value)
{
    cpu->translation_base = value;
}

void fp_save(struct fp_state *state)
{
    *state = cpu->fp;
}

void fp_load(const struct fp_state *state)
{
    cpu->fp = *state;
}

uint64_t fake_bus_errors(void)
{
    return cpu->bus_errors;
}

bool monitor_can_clear_predictor(void)
{
    return true;
}

void monitor_clear_predictor(void)
{
    cpu->trainer = NULL;
}

bool cpu_trap_is_bus_error(void)
{
    return false;
}

bool cpu_trap_is_syscall(void)
{
    return !cpu->faulted;
}

const char *cpu_trap_failure(void)
{
    return NULL;
}

const char *cpu_trap_describe(uint64_t *value)
{
    *value = random_word();
    return "it cannot read";
}

void cpu_unexpected_trap(void)
{
    fail("the kernel never traps", __FILE__, __LINE__);
}

void cpu_publish_code(const uint8_t *start, uint64_t size)
{
    REQUIRE(start == enclaves[DELIVERED].image && size == PROGRAM_SIZE,
            "the caches are cleaned of all the delivered program");
}
