#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define MAX_DECIMALS 9

struct output {
    char *to;
    size_t size, length;
};

struct conversion {
    bool left, plus, zeros;
    int width;
    int precision; /* negative when not given */
    int bits;      /* of an integer argument */
};

static void put(struct output *out, char character)
{
    if (out->length + 1 < out->size)
        out->to[out->length] = character;
    out->length++;
}

static void repeat(struct output *out, char character, int count)
{
    for (int i = 0; i < count; i++)
        put(out, character);
}

static void put_field(struct output *out, const struct conversion *how, const char *prefix,
                      int zeros, const char *text, int length)
{
    int padding = how->width - (int)strlen(prefix) - zeros - length;

    if (!how->left && !how->zeros)
        repeat(out, ' ', padding);
    while (*prefix)
        put(out, *prefix++);
    repeat(out, '0', zeros + (how->zeros && !how->left && padding > 0 ? padding : 0));
    for (int i = 0; i < length; i++)
        put(out, text[i]);
    if (how->left)
        repeat(out, ' ', padding);
}

/* Writes at least `minimum` digits that end just before `end`, and returns the first. */
static char *digits_before(char *end, uint64_t value, char letter, int minimum)
{
    const char *digits = letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = letter == 'x' || letter == 'X' ? 16 : 10;

    for (; value || minimum > 0; value /= base, minimum--)
        *--end = digits[value % base];
    return end;
}

static const char *sign_of(const struct conversion *how, bool negative)
{
    if (negative)
        return "-";
    return how->plus ? "+" : "";
}

static void put_integer(struct output *out, struct conversion how, const char *prefix,
                        uint64_t value, char letter)
{
    char text[20];
    char *first = digits_before(text + sizeof text, value, letter, how.precision != 0);
    int length = (int)(text + sizeof text - first);

    how.zeros &= how.precision < 0;
    put_field(out, &how, prefix, how.precision > length ? how.precision - length : 0, first,
              length);
}

static void put_argument(struct output *out, struct conversion how, char letter, va_list *arguments)
{
    uint64_t mask = UINT64_MAX >> (64 - how.bits);
    uint64_t value =
        (how.bits == 64 ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned)) & mask;
    bool is_signed = letter == 'd' || letter == 'i';
    bool negative = is_signed && value > mask / 2;

    put_integer(out, how, is_signed ? sign_of(&how, negative) : "",
                negative ? -value & mask : value, letter);
}

static void put_text(struct output *out, const struct conversion *how, const char *text)
{
    int length = 0;

    while ((how->precision < 0 || length < how->precision) && text[length])
        length++;
    put_field(out, how, "", 0, text, length);
}

/* The kernel is built without floating point. */
#if !defined(__aarch64__) || defined(__ARM_FP)
#define HAS_REALS

static bool put_real(struct output *out, struct conversion how, double value)
{
    const char *sign = sign_of(&how, __builtin_signbit(value));
    double magnitude = __builtin_fabs(value);
    int decimals = how.precision < 0 ? 6 : how.precision;
    uint64_t scale = 1;
    char text[32];

    if (!__builtin_isfinite(value)) {
        how.zeros = false;
        put_field(out, &how, sign, 0, __builtin_isnan(value) ? "nan" : "inf", 3);
        return true;
    }
    if (decimals > MAX_DECIMALS || magnitude >= 0x1p64)
        return false;
    for (int i = 0; i < decimals; i++)
        scale *= 10;
    uint64_t whole = (uint64_t)magnitude;
    double scaled = (magnitude - (double)whole) * (double)scale;
    uint64_t fraction = (uint64_t)scaled;
    double rest = scaled - (double)fraction;

    fraction += rest > 0.5 || (rest == 0.5 && (decimals ? fraction : whole) % 2);
    char *first = digits_before(text + sizeof text, fraction % scale, 'u', decimals);

    if (decimals)
        *--first = '.';
    first = digits_before(first, whole + fraction / scale, 'u', 1);
    put_field(out, &how, sign, 0, first, (int)(text + sizeof text - first));
    return true;
}
#endif

static int read_count(const char **format, va_list *arguments)
{
    int count = 0;

    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + (**format - '0');
    return count;
}

static struct conversion read_conversion(const char **format, va_list *arguments)
{
    struct conversion how = {.precision = -1, .bits = 32};

    for (; **format == '-' || **format == '+' || **format == '0'; ++*format) {
        how.left |= **format == '-';
        how.plus |= **format == '+';
        how.zeros |= **format == '0';
    }
    how.width = read_count(format, arguments);
    if (how.width < 0) {
        how.left = true;
        how.width = -how.width;
    }
    if (**format == '.') {
        ++*format;
        how.precision = read_count(format, arguments);
    }
    for (; **format == 'h' || **format == 'l' || **format == 'z'; ++*format)
        how.bits = **format == 'h' ? (how.bits == 16 ? 8 : 16) : 64;
    return how;
}

static bool convert(struct output *out, struct conversion how, char letter, va_list *arguments)
{
    switch (letter) {
    case 'd':
    case 'i':
    case 'u':
    case 'x':
    case 'X':
        put_argument(out, how, letter, arguments);
        return true;
    case 'p':
        put_integer(out, how, "0x", (uintptr_t)va_arg(*arguments, void *), 'x');
        return true;
    case 'c':
        put_field(out, &how, "", 0, &(char){(char)va_arg(*arguments, int)}, 1);
        return true;
    case 's':
        put_text(out, &how, va_arg(*arguments, const char *));
        return true;
#ifdef HAS_REALS
    case 'f':
        return put_real(out, how, va_arg(*arguments, double));
#endif
    case '%':
        put(out, '%');
        return true;
    default:
        return false;
    }
}

int vsnprintf(char *to, size_t size, const char *format, va_list arguments)
{
    struct output out = {.to = to, .size = size};
    bool understood = true;
    va_list rest;

    va_copy(rest, arguments);
    while (understood && *format) {
        if (*format++ != '%') {
            put(&out, format[-1]);
            continue;
        }
        struct conversion how = read_conversion(&format, &rest);

        understood = convert(&out, how, *format++, &rest);
    }
    va_end(rest);
    if (size)
        to[out.length < size ? out.length : size - 1] = '\0';
    return understood ? (int)out.length : -1;
}

int snprintf(char *to, size_t size, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(to, size, format, arguments);

    va_end(arguments);
    return length;
}
