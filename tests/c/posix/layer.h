/* For the cases that call the layer of `runtime: posix` as musl does, over real io_uring. */
#ifndef LAYER_H
#define LAYER_H

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include <ringmaster/abi/calls.h>
#include <ringmaster/posix.h>

#include "../../../sdk/posix/layer/calls.h"
#include "../io/cases.h"

#define BRIEFLY (2 * MS)

/* Gives the call's result, with a timeout for it alone. */
#define HASTILY(call)                                                                              \
    ({                                                                                             \
        rm_set_timeout(BRIEFLY);                                                                   \
        long hasty = (call);                                                                       \
        rm_set_timeout(RM_NO_TIMEOUT);                                                             \
        hasty;                                                                                     \
    })

/* Repeats a call that never waits, until it has something to say. */
#define EVENTUALLY(call)                                                                           \
    ({                                                                                             \
        long answer;                                                                               \
        while ((answer = (call)) == -EAGAIN)                                                       \
            rm_wait_period();                                                                      \
        answer;                                                                                    \
    })

#define PUT(fd, text) CHECK_EQUAL(rm_sys_write(fd, text, sizeof(text) - 1), sizeof(text) - 1)

#define EXPECT(fd, text)                                                                           \
    do {                                                                                           \
        char got[100];                                                                             \
        CHECK_EQUAL(EVENTUALLY(rm_sys_read(fd, got, sizeof got)), sizeof(text) - 1);               \
        CHECK_TEXT(got, text);                                                                     \
    } while (0)

#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ANY(array)   ((array)[random_below(COUNT(array))])

/* Checks that a call of the layer gives what a call of Linux does, and gives that. */
#define SAME(ours, theirs) agree(ours, as_result(theirs), #ours)

/* support.c. Descriptors called `theirs` are Linux's, for the test's own side. */

extern char plenty[MIB];

/* A disagreement is reported with this, which a random case counts up. */
extern unsigned step;

long as_result(long value);
long agree(long ours, long theirs, const char *call);

int open_file(const char *path, int flags);
off_t size_of(const char *path);

/* Returns the layer's end of a new FIFO, which holds one page. */
int open_fifo(const char *path, int flags, int *theirs);

/* Opens one for writing, and leaves a write to it waiting for `theirs` to be drained. */
int open_stalled_fifo(const char *path, int flags, int *theirs);
void drain(int theirs, size_t size);

/* Binds to a free port on loopback. */
int our_socket(int type, struct sockaddr_in *address);
int their_socket(int type, struct sockaddr_in *address);
int connect_to(const struct sockaddr_in *address, int type);
int connected_pair(int flags, int *theirs);

short events_of(int fd, short events);

/* Runs the handler every few milliseconds, so that one comes whenever a call starts to wait. */
void start_ticks(void (*handler)(int), unsigned long flags);
void stop_ticks(void);

/* meddler.c stands between the layer and the library. */

/* While this is set, the layer sees no completion. */
extern volatile bool linux_is_silent;
extern unsigned silent_looks; /* or for this many looks */

/* Makes the layer think that the proxy has been replaced. */
void pretend_new_proxy(void);

extern uint32_t longest_write;

struct lie {
    uint8_t opcode; /* of the request, or else: */
    enum rm_call_number call;
    int32_t result; /* 0 leaves the true one */
    bool replaces_proxy;
    /* Bytes to forge, this far past where an argument points. An entry's are `addr` and `off`. */
    unsigned argument;
    long at;
    const void *bytes;
    size_t size;
};

#define FORGE(type, ...) .bytes = &(type){__VA_ARGS__}, .size = sizeof(type)

/* The next such request gets this answer. */
void tell_lie(const struct lie *lie);
#define LIE(...) tell_lie(&(const struct lie){__VA_ARGS__})

/* Notes how many descriptors Linux has open; then waits until there are no more, and no blocks. */
void note_resources(void);
void check_nothing_has_leaked(void);

#endif
