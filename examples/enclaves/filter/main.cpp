// Estimates a cart's speed from noisy readings of its position, one in each period.
#include <iomanip>
#include <iostream>
#include <random>

#include <ringmaster.h>

#include "kalman.hpp"

namespace
{

constexpr double PERIOD = 0.01; // seconds, as in filter.yaml
constexpr double SPEED = 1.5;   // metres in a second
constexpr double NOISE = 0.05;  // metres
constexpr int STEPS_PER_REPORT = 100;

Kalman<2, 1> cart_filter()
{
    Kalman<2, 1> filter;

    filter.motion << 1, PERIOD, 0, 1;
    filter.motion_noise << 0, 0, 0, 1e-6;
    filter.sensor << 1, 0;
    filter.sensor_noise << NOISE * NOISE;
    return filter;
}

} // namespace

int main()
{
    auto filter = cart_filter();
    std::minstd_rand generator; // NOLINT(cert-msc32-c,cert-msc51-cpp): the same noise in each run
    std::normal_distribution<double> noise(0, NOISE);

    std::cout << std::fixed << std::setprecision(1);
    for (long step = 1;; step++) {
        const double position = SPEED * PERIOD * static_cast<double>(step);

        filter.predict();
        filter.correct(Eigen::Matrix<double, 1, 1>(position + noise(generator)));
        if (step % STEPS_PER_REPORT == 0)
            std::cout << "The cart is at " << filter.state(0) << " m, and moves at "
                      << filter.state(1) << " m/s" << std::endl;
        rm_wait_period();
    }
}
