#include "turn.h"

#include "../call/wait.h"
#include "stat.h"

static long run_in_own_frame(struct file *file, file_operation *operation, void *context)
{
    const struct syscall_frame *outer = current_syscall;

    ENTER_SYSCALL;
    frame.file = file;
    file->refcount++;
    frame.is_nonblocking = outer->is_nonblocking;
    frame.timeout = outer->timeout;
    frame.deadline = outer->deadline;
    return operation(file, context);
}

static int await_turn(const struct request *turn)
{
    int status = 0;

    while (status == 0 && turn->file->turns != turn) {
        /* The thread that is ahead inherits this one's priority. */
        this_thread->holder = thread_with_id(turn->file->turns->thread);
        status = wait_step();
        this_thread->holder = NULL;
    }
    return status;
}

long in_turn_among_threads(struct file *file, int access, file_operation *operation, void *context)
{
    long status = file_classify(file);
    bool needs_turn =
        file->kind == KIND_REGULAR || (file->kind == KIND_OWNED_DEVICE && access == O_WRONLY);

    if (status < 0 || !needs_turn)
        return status < 0 ? status : operation(file, context);
    struct request **end = &file->turns,
                   turn = {
                       .file = file,
                       .thread = this_thread->id,
                       .opcode = access == O_RDONLY ? RM_OP_READ : RM_OP_WRITE,
                       .is_turn = true,
                   };

    /* A signal handler can't wait for the call that it has interrupted. */
    for (; *end; end = &(*end)->next)
        if ((*end)->thread == turn.thread)
            return operation(file, context);
    /* The caller's frame holds the turn, so that a longjmp or a cancellation ends it too. */
    current_syscall->request = *end = &turn;
    if ((status = await_turn(&turn)) == 0)
        status = run_in_own_frame(file, operation, context);
    current_syscall->request = NULL;
    request_release(&turn);
    return status;
}
