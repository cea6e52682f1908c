/* Formats doubles as correctly rounded decimals, for CSV export. Floating point finds the digits;
 * where its error could change the last one, exact big-integer arithmetic decides. */
#include "decimal.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define COARSE_STEP 20
#define COARSE_COUNT 31

static const double coarse[COARSE_COUNT] = {
    1e-300, 1e-280, 1e-260, 1e-240, 1e-220, 1e-200, 1e-180, 1e-160, 1e-140, 1e-120, 1e-100, 1e-80,
    1e-60, 1e-40, 1e-20, 1e0, 1e20, 1e40, 1e60, 1e80, 1e100, 1e120, 1e140, 1e160, 1e180, 1e200,
    1e220, 1e240, 1e260, 1e280, 1e300,
};
static const double fine[] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23, 1e24, 1e25, 1e26, 1e27, 1e28, 1e29, 1e30, 1e31, 1e32,
    1e33, 1e34, 1e35, 1e36, 1e37, 1e38,
};

/* Two constants and two products are rounded, so scaled_by errs by less than this share. That is
 * under half a unit in 15 digits, which is why there are no more. */
#define SCALING_ERROR 4.5e-16

/* x 10^power, for a power from -300 to 338. */
static double scaled_by(double x, int power)
{
    int step = (power + 300) / COARSE_STEP;
    step = step < COARSE_COUNT ? step : COARSE_COUNT - 1;
    return x * coarse[step] * fine[power + 300 - step * COARSE_STEP];
}

/* A big unsigned integer. The largest that occurs is 2^53 5^338, of 838 bits. */
typedef struct {
    uint32_t limbs[28]; /* the lowest first */
    int used;
} Whole;

static void multiply(Whole *whole, uint32_t factor)
{
    uint64_t carry = 0;
    for (int i = 0; i < whole->used; i++) {
        carry += (uint64_t)whole->limbs[i] * factor;
        whole->limbs[i] = (uint32_t)carry;
        carry >>= 32;
    }
    if (carry)
        whole->limbs[whole->used++] = (uint32_t)carry;
}

/* start 2^twos 5^fives, where a negative power counts as none. */
static Whole product(uint64_t start, int twos, int fives)
{
    Whole whole = {{(uint32_t)start, (uint32_t)(start >> 32)}, 2};
    for (; twos > 0; twos -= 31)
        multiply(&whole, (uint32_t)1 << (twos < 31 ? twos : 31));
    while (fives > 0) {
        uint32_t factor = 1;
        for (int i = 0; i < 13 && fives > 0; i++, fives--)
            factor *= 5;
        multiply(&whole, factor);
    }
    return whole;
}

/* Whether x 10^power, taken exactly, is nearer to low + 1 than to low. A tie goes to the even. */
static int rounds_up(double x, int power, int64_t low)
{
    int exponent;
    const uint64_t mantissa = (uint64_t)ldexp(frexp(x, &exponent), 53);
    const int twos = exponent - 53 + power + 1;
    const Whole doubled = product(mantissa, twos, power);
    const Whole middle = product((uint64_t)(2 * low + 1), -twos, -power);
    for (int i = doubled.used > middle.used ? doubled.used : middle.used; i--;)
        if (doubled.limbs[i] != middle.limbs[i])
            return doubled.limbs[i] > middle.limbs[i];
    return (int)(low & 1);
}

/* The first digits of a positive x, as a whole number; `decade` is the first one's power of ten. */
static int64_t first_digits(double x, int digits, int *decade)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int binary = bits >> 52 ? (int)(bits >> 52) - 1023 : ilogb(x);
    /* floor(binary log10(2)), which is the decade or one less. The 400 keeps it from negatives. */
    *decade = ((binary * 78913 + (400 << 18)) >> 18) - 400;
    double scaled = scaled_by(x, digits - 1 - *decade);
    if (scaled >= fine[digits])
        scaled = scaled_by(x, digits - 1 - ++*decade);

    int64_t whole = (int64_t)scaled;
    const double excess = scaled - (double)whole - 0.5;
    const int sure = fabs(excess) > scaled * SCALING_ERROR;
    whole += sure ? excess > 0 : rounds_up(x, digits - 1 - *decade, whole);
    if (whole == (int64_t)fine[digits]) {
        ++*decade;
        return whole / 10;
    }
    return whole;
}

/* The eight digits of n as the bytes of one word, the first lowest: each step halves every field.
 * The multipliers are 2^20 / 100 and 2^10 / 10, rounded up, and are exact over these ranges. */
static uint64_t eight_digits(uint32_t n)
{
    const uint64_t fours = n / 10000 | (uint64_t)(n % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000F;
    return tens | (twos - 10 * tens) << 8;
}

static void write_eight(char *out, uint64_t word)
{
    const uint16_t one = 1;
    word += 0x3030303030303030;
    if (*(const char *)&one) /* the lowest byte comes first in memory */
        memcpy(out, &word, 8);
    else
        for (int i = 0; i < 8; i++)
            out[i] = (char)(word >> 8 * i);
}

/* How many of a word's digits are left without the zeros at their end. */
static int needed(uint64_t word)
{
    word |= word >> 8;
    word |= word >> 16;
    word |= word >> 32;
    const uint64_t ones = 0x0101010101010101;
    return (int)((((word + 0x7F * ones) >> 7) & ones) * ones >> 56);
}

/* Writes one number and returns the end of its text. For speed it writes eight bytes at a time,
 * so it may scribble past that end. */
static char *write_number(char *out, double x, int digits)
{
    if (x == 0) {
        *out = '0';
        return out + 1;
    }
    *out = '-';
    out += x < 0;
    x = fabs(x);
    if (!(x <= DBL_MAX)) {
        memcpy(out, x > 0 ? "inf" : "nan", 3);
        return out + 3;
    }
    int decade;
    const int64_t sixteen = first_digits(x, digits, &decade) * (int64_t)fine[16 - digits];
    const uint64_t high = eight_digits((uint32_t)(sixteen / 100000000));
    const uint64_t low = eight_digits((uint32_t)(sixteen % 100000000));
    const int length = low ? 8 + needed(low) : needed(high);

    if (decade < 0 && decade >= -4) {
        memcpy(out, "0.000", 5);
        out += 1 - decade;
        write_eight(out, high);
        write_eight(out + 8, low);
        return out + length;
    }
    const int plain = decade >= 0 && decade < digits;
    const int before = plain ? decade + 1 : 1; /* digits before the point */
    write_eight(out, high);
    if (before < 8) {
        write_eight(out + before + 1, high >> 8 * before);
        write_eight(out + 9, low);
    } else {
        write_eight(out + 8, low);
        write_eight(out + before + 1, low >> 8 * (before - 8));
    }
    out[before] = '.';
    out += length > before ? length + 1 : before;
    if (plain)
        return out;
    *out++ = 'e';
    *out++ = decade < 0 ? '-' : '+';
    const int size = decade < 0 ? -decade : decade;
    if (size >= 100)
        *out++ = (char)('0' + size / 100);
    *out++ = (char)('0' + size / 10 % 10);
    *out++ = (char)('0' + size % 10);
    return out;
}

ptrdiff_t write_lines(char *text, Rows columns, ptrdiff_t count, const int32_t *digits)
{
    char *out = text;
    for (ptrdiff_t sample = 0; sample < count; sample++)
        for (ptrdiff_t i = 0; i < columns.rows; i++) {
            out = write_number(out, columns.data[i * columns.stride + sample], digits[i]);
            *out++ = i + 1 < columns.rows ? ',' : '\n';
        }
    return out - text;
}
