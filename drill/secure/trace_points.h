/*
 * What tools outside the kernel know of it by name. They read their lists from this file, which
 * makes no code. The probe's and the plugin's builds check the types, so a change to any of these
 * starts here.
 *
 * A function must be called from another file than its own, or the compiler could inline it and
 * the linker could not wrap it. Keep each entry's name and tools on its first line.
 */
#pragma once

#include "kernel/kernel.h"

#define FOR_DRILL 1 /* drill/secure/ has the linker wrap it */
#define FOR_TRACE 2 /* the QEMU plugin of `run --trace` watches it */
#define FOR_GDB   4 /* the debugger stops at it, or reads it */

/* A name that C cannot see from here. A test looks for it in the linked kernel. */
#define TRACE_SYMBOL(name, tools)                                                                  \
    enum {                                                                                         \
        tools_of_##name = (tools)                                                                  \
    }

#define TRACE_FUNCTION(name, tools, type)                                                          \
    TRACE_SYMBOL(name, tools);                                                                     \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), type), "a tool relies on it")

/* For a tool that is written in C: the build fails unless the name is listed for that tool. */
#define ASSERT_TRACE_POINT(name, tool) _Static_assert(tools_of_##name & (tool), "list it")

TRACE_FUNCTION(sched_decide, FOR_DRILL | FOR_TRACE,
               struct sched_decision(struct run_queue *queue, uint64_t now));
TRACE_FUNCTION(sched_expiry, FOR_DRILL | FOR_TRACE,
               uint64_t(struct sched_decision decision, uint64_t start));
TRACE_FUNCTION(sched_charge, FOR_DRILL | FOR_TRACE,
               bool(struct task *task, uint64_t start, uint64_t end, bool yielded));
TRACE_FUNCTION(sched_charge_thread, FOR_DRILL,
               bool(struct task *task, uint64_t time, uint64_t now, bool yielded));

TRACE_FUNCTION(run_enclave_until, FOR_DRILL, enum outcome(struct enclave *, uint64_t expiry));
TRACE_FUNCTION(enclave_record_frames, FOR_DRILL, void(struct enclave *enclave));
TRACE_FUNCTION(syscall_handle, FOR_DRILL, enum outcome(struct enclave *enclave));
TRACE_FUNCTION(linux_call_handle, FOR_DRILL, int64_t(const uint64_t call[5]));
TRACE_FUNCTION(devices_have_input, FOR_DRILL, bool(const struct enclave *enclave));
TRACE_FUNCTION(devices_transfer, FOR_DRILL, int64_t(struct enclave *enclave));
TRACE_FUNCTION(bus_submit, FOR_DRILL,
               int64_t(const struct grant *grant, uint64_t select, uint64_t data, uint64_t job));

TRACE_FUNCTION(pages_seal, FOR_DRILL, void(void));
TRACE_FUNCTION(report_stop, FOR_DRILL, void(struct enclave *enclave));
TRACE_FUNCTION(enclave_terminate, FOR_DRILL | FOR_TRACE | FOR_GDB, void(struct enclave *, bool));
TRACE_FUNCTION(restart_take_step, FOR_DRILL, bool(const struct core *core));

TRACE_FUNCTION(memory_init, FOR_DRILL, void(struct enclave *, uint8_t *, uint64_t, uint64_t));
TRACE_FUNCTION(memory_map, FOR_DRILL, int64_t(void *subject));
TRACE_FUNCTION(memory_unmap, FOR_DRILL, int64_t(void *subject));
TRACE_FUNCTION(memory_donate, FOR_DRILL, uint8_t *(struct enclave *enclave, uint64_t size));
TRACE_FUNCTION(memory_take_back, FOR_DRILL, void(struct enclave *, uint8_t *, uint64_t));

/* The code from the first to the second loads an enclave's registers. */
TRACE_FUNCTION(cpu_run_user, FOR_GDB, int(struct user_context *context));
TRACE_SYMBOL(leave_user, FOR_GDB);

/* The stack pointer tells the plugin which core is running. */
TRACE_SYMBOL(kernel_stacks, FOR_TRACE);
TRACE_SYMBOL(kernel_stack_size, FOR_TRACE);

/* The table in config.c. The debugger finds each entry's saved registers from DWARF. */
TRACE_SYMBOL(enclaves, FOR_GDB);
_Static_assert(sizeof((struct enclave *)0)->context == sizeof(struct user_context),
               "the debugger relies on it");
