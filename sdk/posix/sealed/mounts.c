#include "mounts.h"

#include <fcntl.h>
#include <sys/stat.h>

struct store stores[MOST_MOUNTS];
unsigned store_count;
bool is_confined;
char working_folder[PATH_MAX];

/* The working folder and then each sealed one, a line each. */
void mounts_init(const char *settings)
{
    size_t length = strcspn(settings, "\n");

    memcpy(working_folder, settings, least(length, sizeof working_folder - 1));
    for (; settings[length] && store_count < MOST_MOUNTS; store_count++) {
        settings += length + 1;
        length = strcspn(settings, "\n");
        stores[store_count] = (struct store){settings, length, store_count, .life = 1};
    }
}

static struct store *store_of(const char *path, size_t length)
{
    for (struct store *each = stores; each < stores + store_count; each++)
        if (length >= each->path_length && memcmp(path, each->path, each->path_length) == 0 &&
            (length == each->path_length || path[each->path_length] == '/'))
            return each;
    return NULL;
}

static struct base folder_above(const char *path, size_t length)
{
    for (struct store *each = stores; each < stores + store_count; each++)
        if (length < each->path_length && memcmp(path, each->path, length) == 0 &&
            each->path[length] == '/')
            return (struct base){each, 0, length ? length : 1};
    return (struct base){0};
}

/* Returns its length. The root's is 0. */
static long path_of(const struct base *base, char *path)
{
    const struct store *store = base->store;
    size_t length = base->length ? base->length : store->path_length;

    memcpy(path, store->path, length);
    for (uint32_t index = base->entry; index; index = entry_at(store, index)->parent) {
        if (entry_at(store, index)->parent == NO_PARENT)
            return -ENOENT;
        length += 1 + strlen(entry_at(store, index)->name);
    }
    if (length >= PATH_MAX)
        return -ENAMETOOLONG;
    char *end = path + length;

    for (uint32_t index = base->entry; index; index = entry_at(store, index)->parent) {
        const char *name = entry_at(store, index)->name;

        end -= strlen(name);
        memcpy(end, name, strlen(name)); // NOLINT(bugprone-not-null-terminated-result): a part
        *--end = '/';
    }
    return length == 1 ? 0 : (long)length;
}

static bool is_name(const char *name, size_t length, const char *text)
{
    return length == strlen(text) && memcmp(name, text, length) == 0;
}

static bool goes_up(const char *path)
{
    for (size_t length; *path; path += length + !!path[length])
        if (is_name(path, length = strcspn(path, "/"), ".."))
            return true;
    return false;
}

/* Returns the new length of `whole`. */
static long walk(struct target *target, size_t length, const char *path, bool *has_been_inside)
{
    for (size_t size; *path; path += size + !!path[size]) {
        size = strcspn(path, "/");
        *has_been_inside |= store_of(target->whole, length) != NULL;
        target->must_be_folder =
            path[size] || is_name(path, size, ".") || is_name(path, size, "..");
        if (is_name(path, size, "..")) {
            while (length && target->whole[--length] != '/') {
            }
        } else if (size && !is_name(path, size, ".")) {
            if (length + 1 + size >= sizeof target->whole)
                return -ENAMETOOLONG;
            target->whole[length++] = '/';
            memcpy(target->whole + length, path, size);
            length += size;
        }
    }
    return (long)length;
}

static long start_of(const struct base *base, const char *path, char *whole)
{
    if (*path == '/')
        return 0;
    if (base)
        return path_of(base, whole);
    return working_folder[1] ? stpcpy(whole, working_folder) - whole : 0;
}

int mounts_resolve(const struct base *base, int dirfd, const char *path, struct target *target)
{
    bool has_been_inside = false;

    target->store = NULL;
    target->dirfd = dirfd;
    target->path = path;
    target->above = (struct base){0};
    target->must_be_folder = false;
    target->whole[0] = '\0';
    if (!path || !*path)
        return path ? -ENOENT : -EFAULT;
    /* From any other folder, only `..` could lead into a sealed one. */
    if (*path != '/' && !(base ? base->store != NULL : *working_folder))
        return goes_up(path) ? -EACCES : 0;
    long length = start_of(base, path, target->whole);

    if (length >= 0)
        length = walk(target, (size_t)length, path, &has_been_inside);
    if (length < 0)
        return (int)length;
    target->whole[length] = '\0';
    target->store = store_of(target->whole, (size_t)length);
    target->above = folder_above(target->whole, (size_t)length);
    if (target->store) {
        target->path = target->whole + target->store->path_length;
        target->path += *target->path == '/';
        return 0;
    }
    if (!length)
        memcpy(target->whole, "/", sizeof "/");
    /* Linux has no such way, and must not see the names on it. */
    if (has_been_inside) {
        target->dirfd = AT_FDCWD;
        target->path = target->whole;
    }
    return 0;
}

long mounts_find_parent(const struct target *target, const char **name)
{
    long index = store_mount(target->store);

    *name = target->path;
    for (const char *slash; index >= 0 && (slash = strchr(*name, '/')); *name = slash + 1)
        index = store_find(target->store, (uint32_t)index, *name, (size_t)(slash - *name));
    if (index >= 0 && !S_ISDIR(entry_at(target->store, (uint32_t)index)->mode))
        return -ENOTDIR;
    return index;
}

long mounts_find(const struct target *target)
{
    const char *name;
    long index = mounts_find_parent(target, &name);

    if (index >= 0 && *name)
        index = store_find(target->store, (uint32_t)index, name, strlen(name));
    if (index >= 0 && target->must_be_folder &&
        !S_ISDIR(entry_at(target->store, (uint32_t)index)->mode))
        return -ENOTDIR;
    return index;
}
