/* The C++ library ends a program through these, which report the fault at the user's line. */
#include <cstdio>
#include <cxxabi.h>
#include <exception>
#include <typeinfo>
#include <unwind.h>

#include <ringmaster/abi/failures.h>

#include "type_name.h"

extern "C" {
extern const char rm_cxx_library[], rm_cxx_library_end[];

void rm_buffer_last_line();
[[noreturn]] void rm_abort(rm_failure failure, const void *caller);
[[noreturn]] void rm_cxx_abort();
[[noreturn]] void rm_cxx_terminate();
[[noreturn]] void __cxa_call_terminate(void *exception) noexcept;
}

namespace
{

/* Nothing is unwound until a handler has been found, so the thrower's frame is still there. */
const void *innermost_call_of_the_user()
{
    const char *found = nullptr;

    _Unwind_Backtrace(
        [](_Unwind_Context *frame, void *result) {
            const auto *address = reinterpret_cast<const char *>(_Unwind_GetIP(frame));

            *static_cast<const char **>(result) = address;
            return address > rm_cxx_library && address <= rm_cxx_library_end ? _URC_NO_REASON
                                                                             : _URC_END_OF_STACK;
        },
        &found);
    return found;
}

void describe_exception(const std::type_info &type)
{
    rm_buffer_last_line();
    (void)std::fputs("uncaught exception of type ", stderr);
    rm_cxx_print_type_name(type.name(), stderr);
    try {
        throw;
    } catch (const std::exception &exception) {
        (void)std::fprintf(stderr, ": %s", exception.what());
    } catch (...) {
        /* It has no message. */
    }
    (void)std::fputc('\n', stderr);
}

} // namespace

void rm_cxx_abort()
{
    rm_abort(RM_FAILURE_ABORT, innermost_call_of_the_user());
}

void rm_cxx_terminate()
{
    const std::type_info *type = abi::__cxa_current_exception_type();

    if (!type) {
        (void)std::fputs("std::terminate was called, with no exception\n", stderr);
        rm_cxx_abort();
    }
    describe_exception(*type);
    rm_abort(RM_FAILURE_EXCEPTION, innermost_call_of_the_user());
}

/* From GCC 14 on, an exception that reaches the end of a noexcept function comes here. */
void __cxa_call_terminate(void *exception) noexcept
{
    if (exception)
        abi::__cxa_begin_catch(exception);
    std::terminate();
}
