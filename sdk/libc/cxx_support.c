/* What the compiler and libc++'s headers expect of a `ring` program, which has no C++ library. */
#include <ringmaster.h>
#include <stdatomic.h>

/* Of a local static. The compiler's own code reads the first byte. */
struct guard {
    atomic_bool is_constructed, is_taken;
};

int __cxa_guard_acquire(struct guard *guard);
void __cxa_guard_release(struct guard *guard);
_Noreturn void __cxa_pure_virtual(void);

/* A task that has preempted the constructor spins until its budget ends, and that one goes on. */
int __cxa_guard_acquire(struct guard *guard)
{
    if (!atomic_exchange(&guard->is_taken, true))
        return 1;
    while (!guard->is_constructed) {
    }
    return 0;
}

void __cxa_guard_release(struct guard *guard)
{
    guard->is_constructed = true;
}

__attribute__((weak)) void __cxa_pure_virtual(void)
{
    rm_abort(RM_FAILURE_ABORT, __builtin_return_address(0));
}

#define ABORTS(name, symbol)                                                                       \
    _Noreturn void name(void) __asm__(symbol) __attribute__((weak, alias("__cxa_pure_virtual")))

ABORTS(terminate, "_ZSt9terminatev");
/* In place of a throw, as in std::array::at. */
ABORTS(verbose_abort, "_ZNSt3__122__libcpp_verbose_abortEPKcz");
/* Each virtual destructor names one, though with no `new` nothing can be deleted. */
ABORTS(delete_plain, "_ZdlPv");
ABORTS(delete_sized, "_ZdlPvm");
ABORTS(delete_aligned, "_ZdlPvSt11align_val_t");
ABORTS(delete_sized_aligned, "_ZdlPvmSt11align_val_t");
