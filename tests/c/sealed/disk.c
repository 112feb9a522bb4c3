/*
 * Linux, with one folder. Until it is synced, a cut may keep, lose or garble any sector that has
 * been written, any change of a file's size, and any change of a name.
 */
#include <dirent.h>
#include <stdio.h>
#include <unistd.h>

#include "machine.h"

#define SECTOR     512
#define MOST_NAMES 1300
#define FDS        64

struct bytes {
    uint8_t *data;
    size_t size;
};

struct inode {
    struct bytes now, synced;
};

static struct name {
    char text[sizeof "index.new"];
    struct inode *now, *synced;
} names[MOST_NAMES];

static struct descriptor {
    bool is_open, is_folder;
    struct inode *inode;
    uint64_t proxy;
} descriptors[FDS] = {{.is_open = true}, {.is_open = true}, {.is_open = true}};

static void resize(struct bytes *bytes, size_t size)
{
    uint8_t *data = realloc(bytes->data, size + 1);

    CHECK(data);
    if (size > bytes->size)
        memset(data + bytes->size, 0, size - bytes->size);
    *bytes = (struct bytes){data, size};
}

static void sync_inode(struct inode *inode)
{
    resize(&inode->synced, inode->now.size);
    if (inode->now.size)
        memcpy(inode->synced.data, inode->now.data, inode->now.size);
}

static struct name *name_for(const char *text)
{
    struct name *name = names;

    while (*name->text && strcmp(name->text, text) != 0)
        CHECK(++name < names + MOST_NAMES);
    CHECK(strlen(text) < sizeof name->text);
    memcpy(name->text, text, strlen(text));
    return name;
}

static struct name *name_at(const char *path)
{
    CHECK(strncmp(path, STORE "/", sizeof STORE) == 0);
    return name_for(path + sizeof STORE);
}

static const char *joined(const char *folder, const char *name)
{
    static char path[PATH_MAX];

    CHECK(snprintf(path, sizeof path, "%s/%s", folder, name) > 0);
    return path;
}

void disk_load(const char *folder)
{
    DIR *listing = opendir(folder);

    CHECK(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        FILE *stream = entry->d_type == DT_REG ? fopen(joined(folder, entry->d_name), "rb") : NULL;

        if (!stream)
            continue;
        struct name *name = name_for(entry->d_name);

        name->now = name->synced = calloc(1, sizeof *name->now);
        CHECK_EQUAL(fseek(stream, 0, SEEK_END), 0);
        resize(&name->now->now, (size_t)ftell(stream));
        rewind(stream);
        CHECK_EQUAL(fread(name->now->now.data, 1, name->now->now.size, stream),
                    name->now->now.size);
        CHECK_EQUAL(fclose(stream), 0);
        sync_inode(name->now);
    }
    closedir(listing);
}

static void lose_some(struct inode *inode)
{
    size_t size = chance_below(2) ? inode->now.size : inode->synced.size;
    size_t written = inode->now.size;

    resize(&inode->now, size);
    resize(&inode->synced, size);
    for (size_t at = 0; at + SECTOR <= size; at += SECTOR) {
        if (memcmp(inode->now.data + at, inode->synced.data + at, SECTOR) == 0)
            continue;
        if (chance_below(3) == 0 || (at >= written && chance_below(2)))
            memcpy(inode->now.data + at, inode->synced.data + at, SECTOR);
        else if (chance_below(8) == 0)
            memset(inode->now.data + at, 0x5a, SECTOR / 2);
    }
}

void disk_save(const char *folder, bool is_cut)
{
    for (const struct name *name = names; *name->text; name++) {
        struct inode *inode = is_cut && chance_below(2) ? name->synced : name->now;
        const char *path = joined(folder, name->text);

        if (!inode) {
            unlink(path);
            continue;
        }
        if (is_cut)
            lose_some(inode);
        FILE *stream = fopen(path, "wb");

        CHECK(stream);
        CHECK(!inode->now.size || fwrite(inode->now.data, inode->now.size, 1, stream) == 1);
        CHECK_EQUAL(fclose(stream), 0);
    }
}

static long install(struct descriptor descriptor, int fd)
{
    while (fd < FDS && descriptors[fd].is_open)
        fd++;
    if (fd == FDS)
        return -EMFILE;
    descriptors[fd] = descriptor;
    descriptors[fd].is_open = true;
    return fd;
}

/* Returns 0 if the step is to be taken. */
static int step(int fd)
{
    if (fd >= 0 && descriptors[fd].proxy != proxy_number)
        return -EIO;
    if (is_last_step())
        cut_power();
    return is_failing_step() ? -ENOSPC : 0;
}

long rm_sys_eventfd2(unsigned initial, int flags)
{
    return install((struct descriptor){0}, 0);
}

long REAL(openat)(int dirfd, const char *path, int flags, unsigned mode)
{
    if (strcmp(path, STORE) == 0)
        return install((struct descriptor){.is_folder = true, .proxy = proxy_number}, 0);
    struct name *name = name_at(path);

    if (!name->now && !(flags & O_CREAT))
        return -ENOENT;
    int status = name->now ? 0 : step(-1);

    if (status < 0)
        return status;
    name->now = name->now ? name->now : calloc(1, sizeof *name->now);
    return install((struct descriptor){.inode = name->now, .proxy = proxy_number}, 0);
}

long REAL(close)(int fd)
{
    CHECK(descriptors[fd].is_open);
    descriptors[fd].is_open = false;
    return 0;
}

long REAL(fcntl)(int fd, int command, long argument)
{
    return command == F_DUPFD || command == F_DUPFD_CLOEXEC
               ? install(descriptors[fd], (int)argument)
               : 0;
}

long REAL(pread64)(int fd, void *buffer, size_t size, off_t offset)
{
    const struct bytes *bytes = &descriptors[fd].inode->now;

    if (descriptors[fd].proxy != proxy_number)
        return -EIO;
    size = (size_t)offset < bytes->size ? least(size, bytes->size - (size_t)offset) : 0;
    if (size)
        memcpy(buffer, bytes->data + offset, size);
    return (long)size;
}

long REAL(pwrite64)(int fd, const void *buffer, size_t size, off_t offset)
{
    struct bytes *bytes = &descriptors[fd].inode->now;
    int status = step(fd);

    if (status < 0)
        return status;
    if ((size_t)offset + size > bytes->size)
        resize(bytes, (size_t)offset + size);
    memcpy(bytes->data + offset, buffer, size);
    return (long)size;
}

long REAL(ftruncate)(int fd, off_t length)
{
    int status = step(fd);

    if (status == 0)
        resize(&descriptors[fd].inode->now, (size_t)length);
    return status;
}

long REAL(fsync)(int fd)
{
    int status = step(fd);

    if (status == 0 && !descriptors[fd].is_folder)
        sync_inode(descriptors[fd].inode);
    for (struct name *name = names; status == 0 && descriptors[fd].is_folder && *name->text; name++)
        name->synced = name->now;
    return status;
}

long REAL(fdatasync)(int fd)
{
    return REAL(fsync)(fd);
}

long REAL(unlinkat)(int dirfd, const char *path, int flags)
{
    int status = name_at(path)->now ? step(-1) : -ENOENT;

    if (status == 0)
        name_at(path)->now = NULL;
    return status;
}

long REAL(renameat)(int dirfd, const char *path, int new_dirfd, const char *new_path)
{
    int status = step(-1);

    if (status == 0) {
        name_at(new_path)->now = name_at(path)->now;
        name_at(path)->now = NULL;
    }
    return status;
}

/* It would have the program believe that every folder on the way is a link. */
long REAL(newfstatat)(int dirfd, const char *path, struct stat *status, int flags)
{
    *status = (struct stat){.st_mode = S_IFLNK | 0777};
    return 0;
}

long REAL(readlinkat)(int dirfd, const char *path, char *target, size_t size)
{
    return snprintf(target, size, "/tmp/in-the-clear");
}

long REAL(getcwd)(char *path, size_t size)
{
    return snprintf(path, size, "/tmp/in-the-clear") + 1;
}
