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

static struct rm_program program;
static const struct program *chosen;
static int program_error;

static int or_errno(int result)
{
    return result < 0 ? -errno : result;
}

int module_open(const struct settings *settings)
{
    static const char step[] = "set up /dev/" RM_DEVICE_NAME;
    int device = require(open("/dev/" RM_DEVICE_NAME, O_RDWR), "open /dev/" RM_DEVICE_NAME);

    if (settings->operations & MAY_INSPECT)
        require(ioctl(device, RM_IOCTL_ALLOW_STATUS), step);
    if (settings->offers_calls) {
        require(ioctl(device, RM_IOCTL_OFFER_CALLS, &settings->offer), step);
        /* The module itself tells who may call. */
        require(chmod("/dev/tee0", DEFFILEMODE),
                "offer /dev/tee0, for which Linux needs CONFIG_TEE");
    }
    return device;
}

void module_map_program(const struct program *choice)
{
    struct stat status;
    int file = open((chosen = choice)->path, O_RDONLY);

    if (file < 0 || fstat(file, &status) < 0) {
        program_error = errno;
        return;
    }
    /* If this fails, as for an empty file, so does the start. */
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, file, 0);

    program = (struct rm_program){bytes == MAP_FAILED ? 0 : (uintptr_t)bytes, status.st_size};
    close(file);
}

static void start_program(int device, const struct settings *settings)
{
    if (program_error && !chosen->is_update)
        fatal(program_error, "cannot open %s", chosen->path);
    int result = or_errno(ioctl(device, RM_IOCTL_START, &program));

    if (result < 0 && chosen->is_update)
        _exit(EXIT_UPDATE_REFUSED + (program_error ? EFAULT : -result));
    if (result == -EBADMSG)
        fatal(0, "%s is not the program that the firmware was built with", chosen->path);
    if (result == -EPERM && settings->takes_updates)
        fatal(0, "has no update as new as the one that has run well, and %s is older",
              chosen->path);
    require_status(result, "start the enclave");
}

static uint16_t offset_in(const struct io_uring *ring, const void *field)
{
    return (uint16_t)((const char *)field - (const char *)ring->sq.ring_ptr);
}

void module_attach(int device, const struct io_uring *ring, const struct settings *settings)
{
    struct rm_attach request = {
        .enclave = settings->enclave,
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
        start_program(device, settings);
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

void module_wake_on_demand(int device, const struct io_uring *ring, bool takes_updates)
{
    for (bool is_orphaned = false; !is_orphaned;) {
        int status = or_errno(ioctl(device, RM_IOCTL_WAIT));

        if (status != -EINTR)
            require_status(status, "wait for the doorbell");
        is_orphaned = __atomic_load_n(&rings_notes(ring)->orphaned, __ATOMIC_ACQUIRE) ||
                      (takes_updates && ioctl(device, RM_IOCTL_AWAITS_PROGRAM) > 0);
        rings_wake_poller(ring);
        module_finish_writes(device, ring);
    }
}
