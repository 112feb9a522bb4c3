/* The guards of local statics call syscall() only for this, and that links every system call. */
#include <unistd.h>

#define syscall(...) gettid()
