/*
 * The server of a shared bus. It is a periodic task of the kernel, and alone reaches the device. A
 * client names a template, a chip select and a number, and never a register.
 *
 * Each select that a client may use with a template has a request of its own, with one writer at a
 * time: the client until it is pending, and then the server.
 *
 * Invariant (proofs/cbmc/bus.c): a client reaches only the requests of its grant, with a number in
 * its range, and an enclave once in a job. The server serves the most urgent, if its cost fits the
 * budget. It touches only the template's registers, puts a client's number only into its field,
 * leaves the kept bits alone, stops waiting at the limit, and always cleans up.
 */
#pragma once

#include "features/names.h"
#include "portable/sched.h"

#define BUS_MOST_REQUESTS 32

enum step_kind {
    STEP_WRITE,
    STEP_WRITE_DATA,
    STEP_WRITE_SELECT,
    STEP_READ,
    STEP_WAIT,
    STEP_DELAY,
    STEP_AWAIT_INTERRUPT,
};

/* The composer has checked every offset against the device, and against its reserved pins. */
struct step {
    enum step_kind kind;
    uint32_t offset;
    uint32_t value; /* or a delay's ticks */
    uint32_t mask;  /* the register's field */
    uint32_t bit;   /* of the argument or result, that goes with the field's lowest */
    uint32_t keep;  /* the bits that a write must leave as they are */
};

struct steps {
    const struct step *all;
    size_t count;
};

struct template
{
    struct steps steps, cleanup;
    uint64_t limit;
    uint64_t cost; /* the limit, and the most that the server adds */
    bool awaits_interrupt;
};

enum request_state {
    REQUEST_NONE,
    REQUEST_PENDING,
    REQUEST_DONE,
    REQUEST_TIMED_OUT,
    REQUEST_FAILED, /* with a bus error */
};

struct request {
    const struct template *template;
    uint32_t select;

    _Atomic(enum request_state) state;
    uint32_t data, result;
    uint64_t job, finished;
};

/* What one client may do with one template. */
struct grant {
    struct request *requests;
    size_t count;
    uint32_t least, most;
};

struct bus {
    uintptr_t base;
    uint32_t interrupt;
    bool is_edge_triggered;
    struct steps setup;
    struct request *requests; /* the most urgent first */
    size_t request_count;
};

void bus_set_up(const struct bus *bus);

/* `job` differs between an enclave's jobs, and is 0 for Linux, which may ask at any rate. */
int64_t bus_submit(const struct grant *grant, uint64_t select, uint64_t data, uint64_t job);

/* The status is the result. */
int64_t bus_result(const struct grant *grant, uint64_t select, uint64_t *finished);

/* Makes the most urgent transfer. Returns false if there is none, or it may pass `budget_end`. */
bool bus_serve(const struct bus *bus, uint64_t budget_end);
