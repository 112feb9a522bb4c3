#include "programs.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ringmaster/abi/update.h>

#include "require.h"

#define PROGRAMS "/usr/lib/ringmaster/programs"
#define UPDATES  "/var/lib/ringmaster/updates"
#define SUFFIX   ".update"

/* Where they can't be renamed, as on a full disk, this many are passed over all the same. */
#define MOST_REMEMBERED 16

static char remembered[MOST_REMEMBERED][NAME_MAX + 1];
static size_t remembered_count;

static bool is_candidate(const char *name)
{
    const char *suffix = strrchr(name, '.');

    for (size_t i = 0; i < remembered_count; i++)
        if (strcmp(name, remembered[i]) == 0)
            return false;
    return remembered_count < MOST_REMEMBERED && suffix && strcmp(suffix, SUFFIX) == 0;
}

/* It is only a claim. A file that has none comes first, so that its refusal is reported. */
static bool read_version(int folder, const char *name, uint64_t *version)
{
    struct rm_update trailer = {.version = UINT64_MAX};
    struct stat status;
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK);
    bool is_file = file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode);

    if (is_file)
        (void)!pread(file, &trailer, sizeof trailer, status.st_size - (off_t)sizeof trailer);
    if (file >= 0)
        close(file);
    *version = trailer.version;
    return is_file;
}

static void choose_update(const char *enclave, struct program *program)
{
    char path[sizeof UPDATES + NAME_MAX + 1];
    uint64_t newest = 0, version;

    (void)snprintf(path, sizeof path, UPDATES "/%s", enclave);

    DIR *folder = opendir(path);

    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (is_candidate(entry->d_name) && read_version(dirfd(folder), entry->d_name, &version) &&
            version >= newest) {
            (void)snprintf(program->path, sizeof program->path, "%s/%s", path, entry->d_name);
            program->is_update = true;
            newest = version;
        }
    }
    closedir(folder);
}

void programs_choose(const struct settings *settings, struct program *program)
{
    (void)snprintf(program->path, sizeof program->path, PROGRAMS "/%lu.elf", settings->enclave);
    program->is_update = false;
    if (settings->takes_updates)
        choose_update(settings->name, program);
}

/* NULL unless it is the secure OS's verdict. */
static const char *reason_for(int error)
{
    switch (error) {
    case EIO:
        return "it has failed during its trial";
    case EPERM:
        return "a newer version has run well, or is in the image";
    case ENOENT:
        return "it was signed for another enclave, or another description";
    case EPROTO:
        return "it doesn't fit the enclave's memory";
    case EBADMSG:
        return "it is damaged, or the maker has not signed it";
    default:
        return NULL;
    }
}

void programs_set_aside(const struct program *program, int error)
{
    char aside[sizeof program->path + sizeof ".refused"];

    (void)snprintf(aside, sizeof aside, "%s.refused", program->path);
    if (reason_for(error))
        warnx("%s: sets aside %s: %s", enclave_name, program->path, reason_for(error));
    else
        warnx("%s: passes over %s for now: %s", enclave_name, program->path,
              error == ENODEV ? "this device has not been enrolled" : strerror(error));
    if (!reason_for(error) || rename(program->path, aside) != 0)
        (void)snprintf(remembered[remembered_count++], sizeof *remembered, "%s",
                       strrchr(program->path, '/') + 1);
}
