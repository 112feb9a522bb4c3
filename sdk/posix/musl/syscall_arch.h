/*
 * Found before musl's own file of this name, so that each system call becomes a call of
 * rm_sys_NAME. A program then links only the calls that it can reach, which is how the build knows
 * the ones that it lacks.
 */
#define __SYSCALL_LL_E(x) (x)
#define __SYSCALL_LL_O(x) (x)
#define IPC_64            0

#define RM_EACH(name) long rm_sys_##name();
#include "every_call.h"
#undef RM_EACH

/* For syscall(), whose number is known only at run time. */
long rm_any_call(long number, long a, long b, long c, long d, long e, long f);

/* Only ever read at a constant index, so the compiler leaves it out. */
static long (*const rm_calls[])() = {
#define RM_EACH(name) [__NR_##name] = rm_sys_##name,
#include "every_call.h"
#undef RM_EACH
};

#define RM_SIX(a, b, c, d, e, f, ...) a, b, c, d, e, f
#define RM_CALL(...)                                                                               \
    (__builtin_constant_p(n) ? rm_calls[n](__VA_ARGS__)                                            \
                             : rm_any_call(n, RM_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0)))
#define RM_INLINE static inline __attribute__((always_inline)) long

RM_INLINE __syscall0(long n)
{
    return RM_CALL(0L);
}

RM_INLINE __syscall1(long n, long a)
{
    return RM_CALL(a);
}

RM_INLINE __syscall2(long n, long a, long b)
{
    return RM_CALL(a, b);
}

#define RM_TIOCGWINSZ 0x5413
long rm_window_size(long fd, long size);

RM_INLINE __syscall3(long n, long a, long b, long c)
{
    /* stdio and isatty ask only this, and so need none of ioctl's other code. */
    if (__builtin_constant_p(n) && n == __NR_ioctl && __builtin_constant_p(b) && b == RM_TIOCGWINSZ)
        return rm_window_size(a, c);
    return RM_CALL(a, b, c);
}

RM_INLINE __syscall4(long n, long a, long b, long c, long d)
{
    return RM_CALL(a, b, c, d);
}

RM_INLINE __syscall5(long n, long a, long b, long c, long d, long e)
{
    return RM_CALL(a, b, c, d, e);
}

RM_INLINE __syscall6(long n, long a, long b, long c, long d, long e, long f)
{
    return RM_CALL(a, b, c, d, e, f);
}

void rm_begin_cancellation_point(void);
long rm_end_cancellation_point(long result);

/* musl declares this later, as `hidden`. */
#pragma GCC diagnostic ignored "-Wattributes"
RM_INLINE __syscall_cp(long n, long a, long b, long c, long d, long e, long f)
{
    rm_begin_cancellation_point();
    return rm_end_cancellation_point(RM_CALL(a, b, c, d, e, f));
}
