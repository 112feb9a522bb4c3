/* Coroutines that AddressSanitizer knows about. */
#include <stdlib.h>
#include <ucontext.h>

#include "fuzz.h"
#include "sanitizer.h"

struct fiber {
    ucontext_t context;
    void (*entry)(void);
    _Alignas(16) uint8_t stack[128 << 10];
};

static struct fiber process;
static struct fiber *current = &process;

static void begin(void)
{
    __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
    current->entry();
    abort();
}

struct fiber *fiber_create(void)
{
    return malloc(sizeof(struct fiber));
}

void fiber_reset(struct fiber *fiber, void (*entry)(void))
{
    /* Abandoned frames leave their red zones behind. */
    __asan_unpoison_memory_region(fiber->stack, sizeof fiber->stack);
    fiber->entry = entry;
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = sizeof fiber->stack};
    fiber->context.uc_link = NULL;
    makecontext(&fiber->context, begin, 0);
}

struct fiber *fiber_current(void)
{
    return current;
}

/* Not swapcontext, which the sanitizer warns about and wipes the red zones for. */
void fiber_switch(struct fiber *to)
{
    volatile bool has_left = false;

    getcontext(&current->context);
    if (!has_left) {
        has_left = true;
        current = to;
        __sanitizer_start_switch_fiber(NULL, to->stack, sizeof to->stack);
        setcontext(&to->context);
    }
    __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
}
