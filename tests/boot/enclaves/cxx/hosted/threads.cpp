#include "threads.hpp"

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>

namespace
{

std::atomic<int> ended;

struct Farewell {
    ~Farewell()
    {
        ended++;
        ended.notify_all();
    }
};

} // namespace

std::string use_threads()
{
    std::mutex mutex;
    std::condition_variable changed;
    std::string said;
    std::thread speaker([&] {
        thread_local const Farewell farewell;

        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        const std::lock_guard lock(mutex);
        said = "a condition";
        changed.notify_one();
    });
    auto answer = std::async(std::launch::async, [] { throw std::range_error(" and a future"); });
    std::unique_lock lock(mutex);

    changed.wait(lock, [&] { return !said.empty(); });
    ended.wait(0);
    speaker.join();
    try {
        answer.get();
    } catch (const std::range_error &error) {
        said += error.what();
    }
    return said;
}
