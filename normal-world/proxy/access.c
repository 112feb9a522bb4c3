#include "access.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"
#include "require.h"

static struct rule {
    struct rule *next;
    int modes;
    char path[];
} * rules;

void access_note_rule(int file, int modes)
{
    char entry[32], target[PATH_MAX] = "";

    (void)snprintf(entry, sizeof entry, "/proc/self/fd/%d", file);
    /* Without /proc, the user's answer stands. */
    if (readlink(entry, target, sizeof target - 1) < 0)
        target[0] = '/';
    size_t size = strlen(target) + 1;
    struct rule *rule = malloc(sizeof *rule + size);

    if (!rule)
        fatal(ENOMEM, "cannot allow a path");
    *rule = (struct rule){rules, modes};
    memcpy(rule->path, target, size);
    rules = rule;
}

/* `rest` may lie in `names`. */
static bool join(char names[PATH_MAX], const char *start, const char *rest)
{
    char joined[PATH_MAX];
    int length = snprintf(joined, sizeof joined, "%s/%.*s", start, PATH_MAX, rest);

    if (length >= PATH_MAX)
        return false;
    memcpy(names, joined, (size_t)length + 1);
    return true;
}

/* As realpath, which would make calls that the filter refuses. The root is an empty path. */
static bool resolve(char names[PATH_MAX], bool follows_last, char real[PATH_MAX])
{
    int links = 0;

    real[0] = '\0';
    for (char *rest = names; rest;) {
        const char *name = strsep(&rest, "/");
        char target[PATH_MAX];

        if (strcmp(name, "..") == 0 && *real)
            *strrchr(real, '/') = '\0';
        if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (!join(real, real, name))
            return false;
        if (!rest && !follows_last)
            break;
        ssize_t length = readlinkat(AT_FDCWD, real, target, sizeof target - 1);

        if (length < 0 && errno == EINVAL)
            continue;
        if (length < 0 || ++links > MAX_SYMLINKS)
            return false;
        target[length] = '\0';
        *(target[0] == '/' ? real : strrchr(real, '/')) = '\0';
        if (!join(names, target, rest ? rest : ""))
            return false;
        rest = names;
    }
    return true;
}

bool access_is_granted(int dirfd, const char *path, int modes, int flags)
{
    char start[32] = "/proc/self/cwd", names[PATH_MAX], real[PATH_MAX];

    /* Landlock doesn't restrict the search of a folder, and an enclave executes no file. */
    if (!(modes &= R_OK | W_OK))
        return true;
    if (dirfd != AT_FDCWD)
        (void)snprintf(start, sizeof start, "/proc/self/fd/%d", dirfd);
    /* What has no path, such as a pipe, is no concern of Landlock's. */
    if (!join(names, *path == '/' ? "" : start, path) ||
        !resolve(names, !(flags & AT_SYMLINK_NOFOLLOW), real))
        return true;
    for (const struct rule *rule = rules; rule; rule = rule->next)
        if (path_is_in(*real ? real : "/", rule->path))
            modes &= ~rule->modes;
    return !modes;
}
