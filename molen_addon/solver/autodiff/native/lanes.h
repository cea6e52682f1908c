/* Elementary functions without branches or calls, so that loops over them vectorize.
 * Each is within a few units in the last place of the C library's. */
#ifndef MOLEN_LANES_H
#define MOLEN_LANES_H

#include <math.h>

#if defined(__GNUC__)
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static __forceinline
#endif

#define PI 3.14159265358979323846

/* The reduction in lane_sine is exact up to here; beyond, the C library takes over. */
#define LARGEST_ANGLE 1e8

/* Adding 2^52 pushes the fraction out of a double, rounding to even. */
INLINE double lane_nearest(double x)
{
    const double shift = 0x1p52;
    double size = fabs(x);
    return size < shift ? copysign((size + shift) - shift, x) : x;
}

/* The same, quicker, for |x| < 2^51. */
INLINE double lane_nearest_small(double x)
{
    return (x + 0x1.8p52) - 0x1.8p52;
}

/* sin(x + quarters * pi/2). */
INLINE double lane_sine(double x, double quarters)
{
    /* Cody and Waite's reduction to |r| <= pi/4. The first two parts of pi/2 have 26 bits,
     * so their products with k are exact. */
    double k = lane_nearest_small(x * (2 / PI));
    double r = ((x - k * 0x1.921fb5p+0) - k * 0x1.110b46p-26) - k * 0x1.1a62633145c07p-54;
    double z = r * r;

    /* Taylor's series, until the next term is below 3e-18. */
    double s = 1.0 / 355687428096000;
    s = s * z - 1.0 / 1307674368000;
    s = s * z + 1.0 / 6227020800;
    s = s * z - 1.0 / 39916800;
    s = s * z + 1.0 / 362880;
    s = s * z - 1.0 / 5040;
    s = s * z + 1.0 / 120;
    s = s * z - 1.0 / 6;
    s = r + r * z * s;
    double c = 1.0 / 20922789888000;
    c = c * z - 1.0 / 87178291200;
    c = c * z + 1.0 / 479001600;
    c = c * z - 1.0 / 3628800;
    c = c * z + 1.0 / 40320;
    c = c * z - 1.0 / 720;
    c = c * z + 1.0 / 24;
    c = c * z - 1.0 / 2;
    c = 1 + z * c;

    /* The quadrant, as -1, 0, 1 or 2: there the answer is -c, s, c or -s. */
    k += quarters;
    double quadrant = k - 4 * lane_nearest_small(k * 0.25 - 0.125);
    double size = fabs(quadrant) == 1 ? c : s;
    return fabs(quadrant - 0.5) < 1 ? size : -size;
}

INLINE double lane_atan2(double y, double x)
{
    double ax = fabs(x), ay = fabs(y);
    double low = ay < ax ? ay : ax, high = ay < ax ? ax : ay;

    /* Turn back by 0, pi/8 or pi/4, whichever leaves at most pi/16: t is the rest's tangent. */
    double slope = low > 0.198912367379658 * high ? 0.41421356237309503 : 0;
    double angle = low > 0.198912367379658 * high ? PI / 8 : 0;
    slope = low > 0.668178637919299 * high ? 1 : slope;
    angle = low > 0.668178637919299 * high ? PI / 4 : angle;
    double below = high + slope * low;
    double t = (low - slope * high) / (below == 0 ? 1 : below);
    double z = t * t;

    /* Gregory's series, until the next term is below 1e-17 of the first. */
    double p = 1.0 / 21;
    p = p * z - 1.0 / 19;
    p = p * z + 1.0 / 17;
    p = p * z - 1.0 / 15;
    p = p * z + 1.0 / 13;
    p = p * z - 1.0 / 11;
    p = p * z + 1.0 / 9;
    p = p * z - 1.0 / 7;
    p = p * z + 1.0 / 5;
    p = p * z - 1.0 / 3;
    angle += t + t * z * p;

    angle = ay > ax ? PI / 2 - angle : angle;
    angle = copysign(1.0, x) < 0 ? PI - angle : angle;
    return copysign(angle, y);
}

#endif
