/* getc and putc take a stream's lock inline, without naming a holder. This has them make the calls.
 */
#include "pthread_impl.h"
#include "stdio_impl.h"

#undef a_cas
#undef a_swap
#define a_cas(lock, old, new) 1
#define a_swap(lock, new)     (__unlockfile(f), 0)
