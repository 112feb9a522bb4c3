#include "private_tmp.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "require.h"

#define MOUNT_POINTS "/run/ringmaster-tmp"

/* An empty file takes none of the size, but some of the kernel's memory. */
#define BYTES_PER_FILE 4096
#define MIN_FILES      16

static const char step[] = "make its private /tmp";
static char mount_point[PATH_MAX];

static void make_directory(const char *path)
{
    if (mkdir(path, 0755) != 0 && errno != EEXIST)
        fatal(errno, "cannot make %s", path);
}

static void mount_once(unsigned long size, struct account account)
{
    struct statx status;
    char options[128];

    if (statx(AT_FDCWD, mount_point, 0, STATX_UID, &status) != 0) {
        make_directory(MOUNT_POINTS);
        make_directory(mount_point);
    } else if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
        if (status.stx_uid != account.user)
            require(chown(mount_point, account.user, account.group), step);
        return;
    }
    (void)snprintf(options, sizeof options, "size=%lu,nr_inodes=%lu,mode=700,uid=%u,gid=%u", size,
                   size / BYTES_PER_FILE + MIN_FILES, account.user, account.group);
    require(mount("tmpfs", mount_point, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, options), step);
}

void private_tmp_prepare(const struct settings *settings, struct account account)
{
    (void)snprintf(mount_point, sizeof mount_point, MOUNT_POINTS "/%s", settings->name);
    if (!settings->program)
        mount_once(settings->tmp_size, account);
    require(unshare(CLONE_NEWNS), step);
    /* Later mounts outside may still arrive, but this one must not get out. */
    require(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), step);
    /* A service's may hold what is labelled, so it is mounted nowhere else. */
    if (settings->program)
        mount_once(settings->tmp_size, account);
}

int private_tmp_bind(void)
{
    require(mount(mount_point, "/tmp", NULL, MS_BIND, NULL), step);
    return require(open("/tmp", O_PATH), step);
}
