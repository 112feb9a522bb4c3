// What C++ has under `runtime: ring`. First it reads past the end of an array, and is restarted.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <new>
#include <optional>
#include <string_view>
#include <type_traits>

#include <Eigen/Dense>
#include <ringmaster.h>

namespace
{

struct Shape {
    virtual ~Shape() = default;
    virtual double area() const = 0;
};

struct Circle : Shape {
    double radius;

    explicit Circle(double given) : radius(given)
    {
    }

    ~Circle() override
    {
        rm_printf("destroyed %.0f\n", radius);
    }

    double area() const override
    {
        return std::acos(-radius / radius) * std::pow(radius, 2);
    }
};

const Circle global(rm_getenv("UNSET") ? 0 : 1);

const Shape &local(double radius)
{
    static const Circle circle(radius);

    return circle;
}

template <class Number> std::optional<Number> median(std::array<Number, 3> numbers)
{
    static_assert(std::is_arithmetic_v<Number>);
    std::sort(numbers.begin(), numbers.end());
    return numbers[1];
}

} // namespace

int main(int argc, char **argv)
{
    alignas(Circle) static std::uint8_t room[sizeof(Circle)];
    const Shape *placed = new (room) Circle(3);
    const std::array<int, 3> numbers{9, argc, 5};
    const Eigen::Matrix2d matrix{{2.0 * argc, 1}, {1, 3}};
    const Eigen::Vector2d solved = matrix.ldlt().solve(Eigen::Vector2d(4, 7));

    if (rm_restarts() == 0)
        return numbers.at(std::string_view(argv[0]).size()); /* array */
    local(2);
    rm_printf("areas %.2f %.2f %.2f\n", global.area(), local(4).area(), placed->area());
    rm_printf("median %d, found %zu, solved %.1f %.1f\n", median(numbers).value(),
              std::string_view(argv[0]).find('e'), solved.x(), solved.y());
}
