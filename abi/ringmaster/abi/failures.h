/*
 * A program that gives up executes `brk #(RM_FAILURE_TRAP + failure)`, with the return address of
 * the call to blame in the link register. That is a fault like any other, but is reported by name.
 */
#ifndef RINGMASTER_ABI_FAILURES_H
#define RINGMASTER_ABI_FAILURES_H

#define RM_FAILURE_TRAP 0x5200

enum rm_failure {
    RM_FAILURE_ABORT,
    RM_FAILURE_ASSERT,
    RM_FAILURE_EXCEPTION, /* of C++, which nothing caught */
    RM_FAILURE_PANIC,     /* of Rust, which passes its core::panic::Location as the call */
    RM_FAILURE_SIGNAL,    /* that the program raised, such as SIGSEGV */
};

#endif
