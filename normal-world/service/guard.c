/*
 * ringmaster-guard keeps each labelled path from all but the users that are given it. Every
 * launcher runs it with the same arguments. The first loads it, and each tests that it holds.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "guard_hooks.h"
#include "paths.h"
#include "require.h"

#define PINS "/run/ringmaster-guard"

#define KERNELS_MINOR_BITS 20
/* For the folders above a path, and for what else is said of it. */
#define FACTS_PER_WORD 16

static const char usage[] = "usage: ringmaster-guard [--shield USER]... [--make USER PATH]...\n"
                            "    [--path PATH [--allow USER]...]...";

static const struct grants no_grants;

/* Returns the first `option` at or after `words`, or NULL. No path or user starts with a dash. */
static char **find(char **words, const char *option)
{
    while (*words && strcmp(*words, option) != 0)
        words++;
    return *words ? words : NULL;
}

static void check_words(char **words)
{
    for (const char *last = ""; *words; words += 2) {
        bool is_make = strcmp(*words, "--make") == 0, is_path = strcmp(*words, "--path") == 0;
        bool follows_path = strcmp(last, "--path") == 0 || strcmp(last, "--allow") == 0;
        bool is_allow = follows_path && strcmp(*words, "--allow") == 0;

        last = *words;
        if (!words[1] || !(is_make || is_path || is_allow || strcmp(last, "--shield") == 0))
            errx(EXIT_USAGE, usage);
        words += is_make;
        if ((is_make || is_path) && (!words[1] || words[1][0] != '/'))
            errx(EXIT_USAGE, usage);
    }
}

static struct account account_of(const char *name)
{
    const struct passwd *entry = getpwnam(name);

    if (!entry)
        fatal(0, "there is no user %s", name);
    return (struct account){entry->pw_uid, entry->pw_gid};
}

/* A missing one is made as a folder. It follows no link that a user could have left. */
static void make(const char *path, struct account owner)
{
    char inside[PATH_MAX];

    (void)snprintf(inside, sizeof inside, "%s/", path);
    close(paths_open_folder_of(&no_grants, inside, owner));
}

static struct fact fact_about(const char *path, uint32_t user)
{
    struct stat status;

    if (stat(path, &status) != 0)
        fatal(errno, "cannot find %s", path);
    return (struct fact){status.st_ino,
                         major(status.st_dev) << KERNELS_MINOR_BITS | minor(status.st_dev), user};
}

static void add_path(int set, const char *path)
{
    struct fact labelled = fact_about(path, IS_LABELLED);
    char way[PATH_MAX];

    /* Otherwise another folder could take its name, and get what is written next. */
    if (!realpath(path, way))
        fatal(errno, "cannot find %s", path);
    for (; way[0]; *strrchr(way, '/') = '\0')
        guard_set_add(set, fact_about(way, IS_FIXED));
    guard_set_add(set, (struct fact){0, labelled.device, IS_LABELLED});
    guard_set_add(set, labelled);
}

static void mount_pins(void)
{
    struct statfs status;

    if (statfs(PINS, &status) == 0 && status.f_type == BPF_FS_MAGIC)
        return;
    if (mkdir(PINS, 0700) != 0 && errno != EEXIST)
        fatal(errno, "cannot make " PINS);
    require(mount("bpf", PINS, "bpf", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=700"),
            "mount " PINS ", for which Linux needs CONFIG_BPF_SYSCALL");
}

static unsigned most_facts(char **words)
{
    unsigned count = FACTS_PER_WORD;

    for (; *words; words++)
        count += FACTS_PER_WORD + (unsigned)strlen(*words);
    return count;
}

static void load(char **words)
{
    /* Root can make none of these later. */
    for (char **each = words; (each = find(each, "--make")); each++)
        make(each[2], account_of(each[1]));
    for (char **each = words; (each = find(each, "--path")); each++)
        make(each[1], (struct account){0, 0});
    mount_pins();

    int set = guard_set_make(most_facts(words));

    guard_hooks_attach(set, PINS);
    for (char **each = words; (each = find(each, "--shield")); each++)
        guard_set_add(set, (struct fact){0, 0, account_of(each[1]).user});
    for (char **each = words; (each = find(each, "--path")); each++) {
        for (char **user = each + 2; *user && strcmp(*user, "--allow") == 0; user += 2)
            guard_set_add(set, fact_about(each[1], account_of(user[1]).user));
        add_path(set, each[1]);
    }
    /* This comes last, so that a refusal there shows that all is in place. */
    add_path(set, PINS);
    guard_set_freeze(set);
}

static bool refuses_root(const char *path)
{
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);

    if (file >= 0)
        close(file);
    return file < 0 && errno == EACCES;
}

int main(int argc, char **argv)
{
    static const char step[] = "lock " PINS ".lock";
    char **words = argv + (argc > 0);

    enclave_name = "labelled paths";
    check_words(words);
    require(flock(require(open(PINS ".lock", O_RDWR | O_CREAT, 0600), step), LOCK_EX), step);
    if (!refuses_root(PINS))
        load(words);
    if (!refuses_root(PINS))
        fatal(0, "Linux doesn't run its programs: add bpf to the list of security modules (lsm=)");
    for (char **each = words; (each = find(each, "--path")); each++)
        if (!refuses_root(each[1]))
            fatal(0,
                  "%s is not guarded: something is mounted over it, or its file system "
                  "renumbers inodes, as overlayfs and Btrfs do",
                  each[1]);
    return EXIT_SUCCESS;
}
