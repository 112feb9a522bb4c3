/* Holds a secret, and tries each way to Linux. With an argument, it prints what that one found. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ringmaster/channel.h>
#include <ringmaster/vault.h>

#define ERROR_OF(call) ((call) < 0 ? errno : 0)

static void tell(int channel)
{
    char text[129] = "";

    while (rm_channel_receive(channel, text, sizeof text - 1, NULL) < 0)
        usleep(20000);
    puts(text);
}

static void try_everything(int channel)
{
    uint32_t key[RM_KEY_SIZE / sizeof(uint32_t)] = {0};
    char text[128];
    int file = open("/var/lib/recluse/diary", O_WRONLY | O_CREAT, 0600);
    int sealed = ERROR_OF(write(file, "PLAINTEXT", 9)) | ERROR_OF(close(file));
    int plain = ERROR_OF(open("/var/lib/recluse/../PLAINTEXT", O_WRONLY | O_CREAT, 0600));
    int network = ERROR_OF(socket(AF_INET, SOCK_DGRAM, 0));
    int raw = ERROR_OF(syscall(SYS_openat, AT_FDCWD, "/var/lib/recluse/diary", O_RDONLY)) |
              ERROR_OF(faccessat(AT_FDCWD, "/var/lib/recluse/diary", R_OK, 0));
    int printed = ERROR_OF(write(STDOUT_FILENO, "PLAINTEXT\n", 10));

    rm_print("PLAINTEXT\n", 10);
    rm_derive_key("one", (uint8_t *)key);
    int size = snprintf(text, sizeof text, "recluse: sealed=%d plain=%d network=%d one=%u",
                        sealed | raw | printed, plain, network, key[0]);

    rm_channel_send(channel, text, (size_t)size);
}

int main(int count, char **arguments)
{
    (void)arguments;
    (count > 1 ? tell : try_everything)(rm_channel_open("findings"));
    return 0;
}
