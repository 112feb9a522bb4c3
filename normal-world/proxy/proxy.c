/*
 * ringmaster-proxy [OPTION]... INDEX NAME: the Linux process that does an enclave's I/O.
 *
 * This process is the keeper. It can act as root, so it shares no memory with the enclave and takes
 * no request. Each life of the enclave is served by a new child, which has nothing of the last.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "account.h"
#include "life.h"
#include "require.h"
#include "service.h"
#include "settings.h"

#include <errno.h>

static void open_streams(const struct settings *settings)
{
    for (int stream = 0; stream < STREAMS; stream++)
        if (settings->streams[stream] && service_redirect(stream, settings->streams[stream]))
            give_up(errno, "cannot open %s", settings->streams[stream]);
}

/* So that a pipe's reader sees the end. */
static void drop_streams(void)
{
    int nothing = require(open("/dev/null", O_RDWR), "open /dev/null");

    for (int stream = 0; stream < STREAMS; stream++)
        dup2(nothing, stream);
    close(nothing);
}

static void follow(int news)
{
    static bool is_announced;
    char byte;

    if (read(news, &byte, 1) != 1)
        return;
    if (!is_announced)
        service_announce_ready();
    is_announced = true;
    if (read(news, &byte, 1) == 1)
        drop_streams();
}

/* Returns its status, as from waitpid. */
static int keep_one_life(const struct settings *settings, struct account account)
{
    int news[2], status;

    require(pipe(news), "make a pipe");
    account_act_as_root();
    pid_t life = require(fork(), "start a process");

    if (!life) {
        prctl(PR_SET_NAME, "ringmaster-proxy");
        life_serve(settings, account, news[1]);
    }
    account_act_as(account);
    close(news[1]);
    follow(news[0]);
    close(news[0]);
    require(waitpid(life, &status, 0), "wait for its child");
    return status;
}

int main(int argc, char **argv)
{
    static struct settings settings;
    int status;

    settings_parse(&settings, argc, argv);
    enclave_name = settings.name;
    /* A closed pipe is the enclave's error to handle. */
    (void)signal(SIGPIPE, SIG_IGN);
    prctl(PR_SET_NAME, "ringmaster-keep");

    struct account account = account_join(settings.user);

    account_act_as(account);
    open_streams(&settings);
    do
        status = keep_one_life(&settings, account);
    while (WIFEXITED(status) && WEXITSTATUS(status) == LIFE_OVER);
    /* A launcher tells SIGTERM from a failure. */
    if (WIFSIGNALED(status))
        (void)raise(WTERMSIG(status));
    return EXIT_FAILURE;
}
