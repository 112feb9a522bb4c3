#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ringmaster/abi/device.h>

#include "last_writes.h"
#include "require.h"
#include "rings.h"
#include "settings.h"

#define PROGRAMS "/usr/lib/ringmaster/programs"
#define PROGRAM  PROGRAMS "/%lu.elf"

static struct rm_program program;
static int program_error;

static int or_errno(int result)
{
    return result < 0 ? -errno : result;
}

int module_open(bool may_inspect)
{
    int device = require(open("/dev/" RM_DEVICE_NAME, O_RDWR), "open /dev/" RM_DEVICE_NAME);

    if (may_inspect)
        require(ioctl(device, RM_IOCTL_ALLOW_STATUS), "set up /dev/" RM_DEVICE_NAME);
    return device;
}

void module_map_program(unsigned long enclave)
{
    char path[sizeof PROGRAMS + 32];
    struct stat status;

    (void)snprintf(path, sizeof path, PROGRAM, enclave);
    int file = open(path, O_RDONLY);

    if (file < 0 || fstat(file, &status) < 0) {
        program_error = errno;
        return;
    }
    /* If this fails, as for an empty file, so does the start. */
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

    program = (struct rm_program){bytes == MAP_FAILED ? 0 : (uintptr_t)bytes, status.st_size};
    close(file);
}

static void start_program(int device, unsigned long enclave)
{
    if (program_error)
        fatal(program_error, "cannot open " PROGRAM, enclave);
    int result = or_errno(ioctl(device, RM_IOCTL_START, &program));

    if (result == -EBADMSG)
        fatal(0, PROGRAM " is not the program that the firmware was built with", enclave);
    require_status(result, "start the enclave");
}

static uint16_t offset_in(const struct io_uring *ring, const void *field)
{
    return (uint16_t)((const char *)field - (const char *)ring->sq.ring_ptr);
}

void module_attach(int device, const struct io_uring *ring, unsigned long enclave)
{
    struct rm_attach request = {
        .enclave = enclave,
        .pages = {(uintptr_t)ring->sq.ring_ptr, (uintptr_t)ring->sq.sqes},
        .layout = {offset_in(ring, ring->sq.khead), offset_in(ring, ring->sq.ktail),
                   offset_in(ring, ring->sq.kflags), offset_in(ring, ring->cq.khead),
                   offset_in(ring, ring->cq.ktail), offset_in(ring, ring->cq.cqes)},
    };
    int result, tries = HANDOVER_TRIES;

    while ((result = or_errno(ioctl(device, RM_IOCTL_ATTACH, &request))) == -EEXIST) {
        if (!--tries)
            fatal(0, "cannot attach to the enclave, which has a proxy");
        usleep(HANDOVER_PAUSE_US);
    }
    if (require_status(result, "attach to the enclave") > 0)
        start_program(device, enclave);
}

void module_finish_writes(int device, const struct io_uring *ring)
{
    static struct rm_spooled text;
    static bool has_spool = true;
    /* The child lists its older writes before it leaves this, so they are seen if this is. */
    int size = has_spool ? or_errno(ioctl(device, RM_IOCTL_TAKE_SPOOLED, &text)) : 0;

    has_spool &= size != -ENODEV;
    last_writes_finish(ring, &text, size > 0 ? size : 0);
}

void module_wake_on_demand(int device, const struct io_uring *ring)
{
    for (bool is_orphaned = false; !is_orphaned;) {
        int status = or_errno(ioctl(device, RM_IOCTL_WAIT));

        if (status != -EINTR)
            require_status(status, "wait for the doorbell");
        is_orphaned = __atomic_load_n(&rings_notes(ring)->orphaned, __ATOMIC_ACQUIRE);
        rings_wake_poller(ring);
        module_finish_writes(device, ring);
    }
}
