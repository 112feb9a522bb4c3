#include "paths.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "require.h"

#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY)

struct walk {
    const struct grants *grants;
    const char *path;
    int at, links;
    bool is_in_writable;
    bool makes_directories;
    /* This user gets the last directory that is made. With NULL, the caller keeps it. */
    const struct account *owner;
    /* The first error ends the walk. */
    int error;
    char untrusted_link[NAME_MAX + 1];
};

static void fail(struct walk *walk, int error)
{
    if (!walk->error)
        walk->error = error;
}

static int checked(struct walk *walk, int result)
{
    if (result < 0)
        fail(walk, errno);
    return result;
}

static bool is_writable_grant(const struct grants *grants, const struct stat *status)
{
    for (size_t i = 0; i < grants->count; i++) {
        const struct grant *grant = &grants->list[i];

        if (grant->is_writable && grant->status.st_dev == status->st_dev &&
            grant->status.st_ino == status->st_ino)
            return true;
    }
    return false;
}

static void make_directory(struct walk *walk, const char *name, bool is_last)
{
    struct stat parent = {0};

    /* A failure here is reported when the directory is opened. */
    if (mkdirat(walk->at, name, 0755) != 0 || !walk->owner)
        return;
    int directory = checked(walk, openat(walk->at, name, DIRECTORY_FLAGS | O_NOFOLLOW));

    checked(walk, fstat(walk->at, &parent));
    if (is_last || parent.st_uid == walk->owner->user)
        checked(walk,
                fchownat(directory, "", walk->owner->user, walk->owner->group, AT_EMPTY_PATH));
    close(directory);
}

/* Returns true only if no enclave could have made this link, or have moved it here. */
static bool is_trusted_link(struct walk *walk, const struct stat *link)
{
    struct stat directory;

    return checked(walk, fstat(walk->at, &directory)) == 0 && link->st_uid == 0 &&
           directory.st_uid == 0 && !(walk->is_in_writable && walk->grants->has_own_links);
}

static void move_to(struct walk *walk, int file)
{
    checked(walk, file);
    close(walk->at);
    walk->at = file;
}

/* Returns false, and stays where it is, at a link that may be followed. */
static bool step(struct walk *walk, const char *name, int flags, bool is_last)
{
    struct stat status;
    bool exists = fstatat(walk->at, name, &status, AT_SYMLINK_NOFOLLOW) == 0;

    if (exists && S_ISLNK(status.st_mode) && is_trusted_link(walk, &status))
        return false;
    if (!exists && walk->makes_directories && (flags & O_PATH))
        make_directory(walk, name, is_last);

    int next = openat(walk->at, name, flags | O_NOFOLLOW, 0644);

    /* With O_PATH, a link is opened itself. */
    if (next >= 0)
        exists = checked(walk, fstat(next, &status)) == 0;
    if (exists && S_ISLNK(status.st_mode)) {
        (void)snprintf(walk->untrusted_link, sizeof walk->untrusted_link, "%.*s", NAME_MAX, name);
        fail(walk, EACCES);
    }
    move_to(walk, next);
    walk->is_in_writable |= exists && is_writable_grant(walk->grants, &status);
    return true;
}

/* Linux would also follow any link that this one's target leads through, whoever has made it. */
static void expand_link(struct walk *walk, const char *name, const char *rest, char *names)
{
    char path[PATH_MAX];
    size_t length = (size_t)checked(walk, (int)readlinkat(walk->at, name, path, sizeof path));

    if (++walk->links > MAX_SYMLINKS)
        fail(walk, ELOOP);
    if (!walk->error &&
        (size_t)snprintf(path + length, sizeof path - length, "/%s", rest) >= sizeof path - length)
        fail(walk, ENAMETOOLONG);
    if (walk->error)
        return;
    if (path[0] == '/')
        move_to(walk, open("/", DIRECTORY_FLAGS));
    memcpy(names, path, strlen(path) + 1);
}

/* Returns the file, or a negated errno. */
static int follow(struct walk *walk, int flags)
{
    char names[PATH_MAX], *rest = names;

    if (snprintf(names, sizeof names, "%s", walk->path) >= (int)sizeof names)
        return -ENAMETOOLONG;
    walk->at = checked(walk, open(names[0] == '/' ? "/" : ".", DIRECTORY_FLAGS));
    while (rest && !walk->error) {
        const char *name = strsep(&rest, "/");
        bool is_last = !rest || !rest[strspn(rest, "/")];

        if (*name && !step(walk, name, is_last ? flags : DIRECTORY_FLAGS, is_last)) {
            expand_link(walk, name, rest ? rest : "", names);
            rest = names;
        }
    }
    if (walk->error && walk->at >= 0)
        close(walk->at);
    return walk->error ? -walk->error : walk->at;
}

static int open_safely(struct walk walk, int flags)
{
    int file = follow(&walk, flags);

    if (walk.untrusted_link[0])
        fatal(0, "will not open %s: %s is a link that an enclave could have made", walk.path,
              walk.untrusted_link);
    if (file < 0)
        fatal(-file, "cannot open %s", walk.path);
    return file;
}

int paths_find(const struct grants *grants, const char *path)
{
    return follow(&(struct walk){.grants = grants, .path = path}, O_PATH);
}

int paths_open_folder_of(const struct grants *grants, const char *path, struct account account)
{
    char folder[PATH_MAX];
    struct walk walk = {
        .grants = grants, .path = folder, .makes_directories = true, .owner = &account};

    (void)snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') + 1 - path), path);
    return open_safely(walk, O_PATH);
}

void grants_add(struct grants *grants, int file, bool is_writable)
{
    struct grant *grant = &grants->list[grants->count++];

    grant->file = file;
    grant->is_writable = is_writable;
    require(fstat(file, &grant->status), "look at a path");
}

/* What a program wrote there by another name, such as a link's, would be in the clear. */
static void close_folder_above(int store, struct account account)
{
    struct stat folder;

    require(fstatat(store, "..", &folder, 0), "look at a sealed folder");
    if (folder.st_uid != account.user && !(folder.st_mode & (S_IWGRP | S_IWOTH)))
        return;
    /* The guard may let nobody else change it. */
    require(seteuid(folder.st_uid), "become a sealed folder's owner");
    require(fchmodat(store, "..", folder.st_mode & 0555, 0), "make a sealed folder read-only");
    require(seteuid(0), "become root again");
}

void paths_grant(struct grants *grants, const struct settings *settings, struct account account)
{
    int directory = -1;

    grants->has_own_links = account.user == 0 && !may_write_everywhere(settings);
    for (size_t i = 0; i < settings->path_count; i++) {
        const struct path *path = &settings->paths[i];
        /* A device may appear later, and must not find a directory in its place. */
        bool is_device = path_is_in(path->name, "/dev");
        struct walk walk = {
            .grants = grants,
            .path = path->name,
            .makes_directories = path->is_writable && !is_device,
            .owner = &account,
        };
        int file = open_safely(walk, O_PATH);

        grants_add(grants, file, path->is_writable);
        if (path->is_sealed)
            close_folder_above(file, account);
        if (path->name == settings->directory)
            directory = file;
    }
    if (directory >= 0)
        require(fchdir(directory), "enter its directory");
}

void paths_open_streams(const struct grants *grants, const struct settings *settings)
{
    for (int stream = 0; stream < STREAMS; stream++) {
        bool is_output = stream != STDIN_FILENO;
        struct walk walk = {
            .grants = grants,
            .path = settings->streams[stream],
            .makes_directories = is_output,
        };

        if (!walk.path)
            continue;
        int file = open_safely(walk, is_output ? O_WRONLY | O_CREAT | O_APPEND : O_RDONLY);

        require(dup2(file, stream), "open a stream");
        close(file);
    }
}
