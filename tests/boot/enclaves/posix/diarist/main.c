/* Commits to a sealed file without pause, and starts afresh if Linux has damaged it. */
#include <errno.h>
#include <fcntl.h>
#include <ringmaster/posix.h>
#include <stdio.h>
#include <unistd.h>

#include "../../mixed/await_linux.h"

int main(int argc, char **argv)
{
    char path[64];

    (void)snprintf(path, sizeof path, "%s/diary", argv[1]);
    for (;;) {
        int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);

        if (file >= 0 && write(file, "entry\n", 6) == 6 && fsync(file) == 0) {
            dprintf(STDOUT_FILENO, "committed\n");
            while (awaits_linux())
                rm_wait_period();
        } else if (errno == EBADMSG) {
            rm_sealed_discard(argv[1]);
        }
        close(file);
    }
}
