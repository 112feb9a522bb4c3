// It fails in the way that each argument names, and is restarted. Then it uses the library.
#include <algorithm>
#include <cassert>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <span>
#include <sstream>
#include <thread>
#include <vector>

#include <ringmaster.h>

#include "callback.h"
#include "threads.hpp"

namespace plant
{
struct Stalled : std::runtime_error {
    using runtime_error::runtime_error;
};
} // namespace plant

namespace
{

struct Announced {
    std::string name;

    explicit Announced(const char *text) : name(text)
    {
    }

    virtual ~Announced()
    {
        std::cout << "destroyed " << name << std::endl;
    }
};

struct Derived : Announced {
    using Announced::Announced;
};

const Announced global("global");
thread_local const Announced per_thread("thread_local");

void use_the_library()
{
    std::vector<int> numbers{3, 1, 2};
    std::stringstream text;
    const std::unique_ptr<Announced> object = std::make_unique<Derived>("object");

    std::sort(numbers.begin(), numbers.end());
    for (const int number : std::span(numbers))
        text << number * 1.5 << ' ';
    std::ofstream("/tmp/first") << text.str();
    std::filesystem::copy_file("/tmp/first", "/tmp/cxx");
    std::cout << "sorted " << std::ifstream("/tmp/cxx").rdbuf() << "in "
              << std::filesystem::file_size("/tmp/cxx") << " bytes\n";
    std::cout << global.name << ' ' << per_thread.name
              << " derived=" << (dynamic_cast<Derived *>(object.get()) != nullptr) << '\n';
    std::cout << "threads gave " << use_threads() << '\n';
    try {
        call_back([] {
            const Announced local("local");
            throw plant::Stalled("through C");
        });
    } catch (const std::exception &error) {
        std::cout << "caught " << error.what() << '\n';
    }
}

[[gnu::noinline]] void fail(const std::string &way)
{
    if (way == "throw")
        throw plant::Stalled("the motor"); /* throw */
    if (way == "number")
        throw way.size(); /* number */
    if (way == "vector")
        std::cout << std::vector<int>(1).at(way.size()); /* vector */
    if (way == "map")
        std::cout << std::map<int, int>{{1, 2}}.at(2); /* map */
    if (way == "stoi")
        std::cout << std::stoi(way); /* stoi */
    if (way == "lambda") {
        const std::function<void()> later = [&] {
            throw std::logic_error(way); /* lambda */
        };
        const auto *volatile opaque = &later;

        (*opaque)();
    }
    if (way == "thread") {
        std::thread([&] {
            throw std::length_error(way); /* thread */
        }).join();
    }
    if (way == "heap")
        std::cout << std::string(way.size() << 30, 'x'); /* heap */
    if (way == "terminate")
        std::terminate();    /* terminate */
    assert(way != "assert"); /* assert */
    assert(way != "again");  /* again */
}

} // namespace

int main(int argc, char **argv)
{
    if (const auto next = static_cast<int>(rm_restarts()) + 1; next < argc)
        fail(argv[next]);
    use_the_library();
}
