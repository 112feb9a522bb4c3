/* This replaces musl's cancellation, which needs to see where a signal has interrupted a trap. */
#include "../threads/cancel.h"

#include <pthread_impl.h>

#include "../layer/call/exclusion.h"
#include "../layer/core/signal_state.h"

/* pthread_cancel sets this, so that other programs don't link the code for ending a thread. */
static void (*end_thread)(void *result);

/* musl declares it, but not as a prototype. */
void __testcancel(void); // NOLINT(readability-redundant-declaration)

void __testcancel(void)
{
    pthread_t self = __pthread_self();

    if (self->cancel && !self->canceldisable)
        end_thread(PTHREAD_CANCELED);
}

void rm_begin_cancellation_point(void)
{
    pthread_t self = __pthread_self();

    if (self->cancel)
        __testcancel();
    calling_thread()->cancellation = self->canceldisable ? NULL : &self->cancel;
}

/* A call that has had its effect returns, and the next point cancels. */
long rm_end_cancellation_point(long result)
{
    calling_thread()->cancellation = NULL;
    if (result == -EINTR)
        __testcancel();
    return result;
}

static void cancel_if_asynchronous(int signal)
{
    (void)signal;
    if (__pthread_self()->cancelasync)
        __testcancel();
}

weak int pthread_cancel(pthread_t target)
{
    static const struct signal_action action = {cancel_if_asynchronous, SA_RESTART, NULL, 0};
    RM_EXCLUSIVE;
    struct thread *thread = target->tid ? thread_with_id(target->tid) : NULL;

    end_thread = pthread_exit;
    target->cancel = 1;
    if (thread && target->cancelasync && !target->canceldisable) {
        signals_set_action(SIGCANCEL, &action, NULL);
        signals_send(thread, &(struct signal_cause){.signal = SIGCANCEL, .code = SI_TKILL});
    } else if (thread && thread->cancellation) {
        thread_make_ready(thread);
    }
    return 0;
}
