/* A pthread that isn't running is a stack pointer, with its registers on that stack. */
#ifndef POSIX_CONTEXT_H
#define POSIX_CONTEXT_H

#include <stdint.h>

struct context {
    uint32_t fp_control, fp_status;
    void *thread_pointer;
    /* These are x19 and x20. */
    void (*entry)(void *);
    void *argument;
    uint64_t x21_to_x29[9];
    void (*resume_at)(void);
    uint64_t d8_to_d15[8];
};

void context_switch(struct context **save, struct context *load);

/* A new context resumes here, which calls `entry`. That must not return. */
void context_start(void);

/* `top` is the end of the stack, and is aligned to 16 bytes. */
static inline struct context *context_create(void *top, void (*entry)(void *), void *argument,
                                             void *thread_pointer)
{
    struct context *context = (struct context *)top - 1;
    uint64_t fp_control;

    __asm__ volatile("mrs %0, fpcr" : "=r"(fp_control));
    *context = (struct context){
        .fp_control = (uint32_t)fp_control,
        .thread_pointer = thread_pointer,
        .entry = entry,
        .argument = argument,
        .resume_at = context_start,
    };
    return context;
}

#endif
