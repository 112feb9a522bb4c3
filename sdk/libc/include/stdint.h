/* When GCC compiles hosted C, as it does for enclaves, its own <stdint.h> wants a C library's. */
#if __has_include(<stdint-gcc.h>)
#include <stdint-gcc.h>
#else
#include_next <stdint.h>
#endif
