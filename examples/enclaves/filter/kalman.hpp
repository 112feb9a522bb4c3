// A Kalman filter. Its sizes are fixed, so no step takes memory from the heap.
#pragma once

#include <Eigen/Dense>

template <int States, int Readings> struct Kalman {
    template <int Rows, int Columns> using Matrix = Eigen::Matrix<double, Rows, Columns>;
    using Square = Matrix<States, States>;

    Square motion, motion_noise;
    Matrix<Readings, States> sensor;
    Matrix<Readings, Readings> sensor_noise;

    Matrix<States, 1> state = Matrix<States, 1>::Zero();
    Square covariance = Square::Identity();

    void predict()
    {
        state = motion * state;
        covariance = motion * covariance * motion.transpose() + motion_noise;
    }

    void correct(const Matrix<Readings, 1> &reading)
    {
        const Matrix<Readings, Readings> spread =
            sensor * covariance * sensor.transpose() + sensor_noise;
        const Matrix<States, Readings> gain = covariance * sensor.transpose() * spread.inverse();

        state += gain * (reading - sensor * state);
        covariance = (Square::Identity() - gain * sensor) * covariance;
    }
};
