#include "frame.h"

unsigned io_progress;

void syscall_enter(struct syscall_frame *frame)
{
    rm_enter_library();
    frame->outer = current_syscall;
    current_syscall = frame;
}

static inline void pop_frame(struct syscall_frame *frame)
{
    if (frame->request)
        request_release(frame->request);
    if (frame->file) {
        file_put(frame->file);
        note_io_progress();
    }
    current_syscall = frame->outer;
}

void syscall_exit(struct syscall_frame *frame)
{
    pop_frame(frame);
    rm_leave_library();
}

void syscall_unwind(const void *stack)
{
    while (current_syscall && (uintptr_t)current_syscall < (uintptr_t)stack)
        pop_frame(current_syscall);
}
