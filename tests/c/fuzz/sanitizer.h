/* From GCC's <sanitizer/asan_interface.h>, which clang-tidy doesn't see. */
#ifndef SANITIZER_H
#define SANITIZER_H

#include <stddef.h>

void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_size);

#endif
