#include "private_tmp.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "require.h"

#define FOLDERS "/run/ringmaster-tmp"

/* An empty file takes none of the size, but some of the kernel's memory. */
#define BYTES_PER_FILE 4096
#define FEWEST_FILES   16

static const char step[] = "make its private /tmp";
static char folder[PATH_MAX];

static void make_folder(const char *path)
{
    if (mkdir(path, 0755) != 0 && errno != EEXIST)
        give_up(errno, "cannot make %s", path);
}

static void mount_once(unsigned long size, struct account account)
{
    struct statx status;
    char options[128];

    if (statx(AT_FDCWD, folder, 0, STATX_UID, &status) != 0) {
        make_folder(FOLDERS);
        make_folder(folder);
    } else if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        if (status.stx_uid != account.user)
            require(chown(folder, account.user, account.group), step);
        return;
    }
    (void)snprintf(options, sizeof options, "size=%lu,nr_inodes=%lu,mode=700,uid=%u,gid=%u", size,
                   size / BYTES_PER_FILE + FEWEST_FILES, account.user, account.group);
    require(mount("tmpfs", folder, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, options), step);
}

void private_tmp_prepare(const struct settings *settings, struct account account)
{
    (void)snprintf(folder, sizeof folder, FOLDERS "/%s", settings->name);
    mount_once(settings->tmp_size, account);
    require(unshare(CLONE_NEWNS), step);
    /* Later mounts outside may still arrive, but this one must not get out. */
    require(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), step);
}

int private_tmp_cover(void)
{
    require(mount(folder, "/tmp", NULL, MS_BIND, NULL), step);
    return require(open("/tmp", O_PATH), step);
}
