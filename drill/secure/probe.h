#ifndef PROBE_H
#define PROBE_H

#include "declared.h"
#include "settings.h"
#include "trace_points.h"

/* Declares both halves of a function that the linker wraps. */
#define WRAP(name)                                                                                 \
    ASSERT_TRACE_POINT(name, FOR_DRILL);                                                           \
    __typeof__(name) __real_##name, __wrap_##name

/* Waits for the UART, whoever owns it. */
__attribute__((format(printf, 1, 2))) void probe_say(const char *format, ...);

static inline uint64_t this_core(void)
{
    uint64_t mpidr = READ_SYSREG(mpidr_el1), index = 0;

    if (DRILL_MPIDRS_COUNT_UP)
        return mpidr & 0xff;
    while (core_mpidrs[index] != (mpidr & MPIDR_AFFINITY))
        index++;
    return index;
}

/* The scenario under way. */
extern _Atomic uint64_t probe_scenario;

/* Of the call that an enclave is about to make: whether its program has finished a job. */
static inline bool is_finishing(const struct enclave *enclave)
{
    const uint64_t *x = enclave->context.x;

    return (x[8] == RM_SYS_YIELD || x[8] == RM_SYS_WAIT) && x[0] != RM_STILL_WAITING &&
           !enclave->signals.fault_jobs_left;
}

/* At boot. Nothing in the secure world may then stop the machine, or Linux. */
void hangs_set_up(void);
/* Before each call. Returns true if the caller is made to spin on it. */
bool hangs_hold(struct enclave *enclave);
/* Returns true if the drill has caused this stop. */
bool hangs_at_stop(struct enclave *enclave);
bool hangs_are_under_way(void);
/* The machine must last until its figures are out. */
void hangs_feed_hardware(void);
void hangs_say(void);

/* Until then a fresh Linux can share no page, which would be taken for the last one's. */
bool restarts_await_inspection(void);
int64_t restarts_count_held(uint64_t part);

void profile_at_call(const struct enclave *enclave);
void profile_at_charge(const struct enclave *enclave, const struct task *thread, uint64_t time);
void profile_say(void);

/* Books the task's jobs since the last call. Returns true if one of them has missed. */
bool figures_collect(uint64_t scenario, const struct task *task);
bool figures_is_overdue(const struct task *task, uint64_t now);
/* At the end: a core that has stopped scheduling counts no misses of its own. */
void figures_count_overdue(uint64_t scenario, const struct task *task, uint64_t end);
void figures_count_stop(uint64_t scenario, const struct enclave *enclave);
void figures_say(uint64_t scenario);
void figures_say_stops(void);

/* Whether the task can count on input as soon as it listens. */
bool input_wakes(const struct task *task);
void input_raise_interrupts(const struct run_queue *queue);

void parts_at_job_end(uint64_t scenario, const struct task *task, uint64_t end);
void parts_collect_task(uint64_t scenario, const struct enclave *enclave, const struct task *task);
void parts_at_request(uint64_t scenario, const struct request *request, uint64_t finished,
                      uint64_t now);
void parts_finish(uint64_t scenario, uint64_t end);
void parts_say(uint64_t scenario);

/* The first call on each core, before Linux has run there, takes the values to compare with. */
void registers_compare(bool is_under_attack);
void registers_say(void);

/* The kernel's costs are timed from these moments. */
void costs_at_start(uint64_t start, uint64_t expiry, bool is_enclave);
void costs_at_linux_call(void);
void costs_at_charge(uint64_t end, bool has_job_ended);
void costs_at_thread_charge(uint64_t end, bool has_job_ended);
void costs_at_decision(uint64_t now, bool is_ordinary);
void costs_say(void);

#endif
