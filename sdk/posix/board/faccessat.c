/* musl's own version can start a process, as a fallback for old kernels. */
#include <errno.h>
#include <unistd.h>

#include "../relays/relays.h"

__attribute__((weak)) int faccessat(int dirfd, const char *path, int mode, int flags)
{
    long result = rm_relay_faccessat2(dirfd, path, mode, flags);

    if (result < 0)
        errno = (int)-result;
    return result < 0 ? -1 : 0;
}
