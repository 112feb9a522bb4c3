/*
 * Long work, such as clearing memory or hashing. It runs as an enclave does, in the time slice of
 * its caller, but at EL1. So it is charged to the caller, and can be preempted or abandoned at any
 * instruction. It may touch only what is the caller's alone, until it masks interrupts.
 */
#pragma once

#include "arch/aarch64/cpu.h"

/* A test holds every call chain against this. */
#define WORK_STACK_SIZE 1216

typedef int64_t (*work_function)(void *subject);

struct work {
    bool active;
    bool has_remapped; /* so if it is abandoned, its caller's page tables are unfit to run on */
    struct user_context context;
    _Alignas(16) uint8_t stack[WORK_STACK_SIZE];
};

/* Replaces any work under way. The function's status goes to `result`, unless that is NULL. */
void work_begin(struct work *work, work_function function, void *subject, uint64_t *result);

/* Returns false at an interrupt, and true once the work has ended or called cpu_leave_context. */
bool work_run(struct work *work);
