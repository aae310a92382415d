// A Mailbox on an event loop. Only server.cpp includes this.
#pragma once

#include <array>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <mutex>
#include <thread>
#include <vector>

#include "net/connection.hpp"
#include "net/socket_stream.hpp"

namespace sayso::net {

// Tasks run in batches, each behind one wake-up. Asio's own `post` wakes the loop for each, and does so holding the
// lock that the loop needs next, which costs two more switches of thread.
class LoopMailbox final : public Mailbox {
 public:
  LoopMailbox(asio::io_context& io, const Service& service) : service_(service), bell_(std::make_shared<Bell>(io)) {
    await_bell(*bell_);
  }

  void post(std::move_only_function<void()> task) override {
    std::unique_lock lock(mutex_);
    if (!bell_) return;
    tasks_.push_back(std::move(task));
    if (tasks_.size() > 1) return;
    const std::shared_ptr<Bell> bell = bell_;
    lock.unlock();
    const Executor loop = bell->heard.get_executor();
    if (loop.running_in_this_thread()) return asio::post(loop, [this] { run_tasks(); });
    bell->rung.send(asio::buffer("", 1));
  }

  // To be called once the loop has stopped, and before it is destroyed.
  void close() {
    std::unique_lock lock(mutex_);
    const auto dropped = std::exchange(tasks_, {});
    const std::weak_ptr<Bell> bell = std::exchange(bell_, nullptr);
    lock.unlock();
    while (!bell.expired()) std::this_thread::yield();
  }

 private:
  struct Bell {
    explicit Bell(asio::io_context& io) : rung(io), heard(io) { asio::local::connect_pair(rung, heard); }

    asio::basic_stream_socket<asio::local::stream_protocol, Executor> rung, heard;
    std::array<char, 16> rings{};
  };

  void await_bell(Bell& bell) {
    bell.heard.async_read_some(asio::buffer(bell.rings), [this, &bell](error_code closed, std::size_t) {
      if (closed) return;
      run_tasks();
      await_bell(bell);
    });
  }

  void run_tasks() {
    std::unique_lock lock(mutex_);
    auto batch = std::exchange(tasks_, {});
    lock.unlock();
    for (auto& task : batch) {
      try {
        std::exchange(task, nullptr)();
      } catch (...) {
        service_.report_exception();
      }
    }
  }

  const Service& service_;
  std::mutex mutex_;
  std::vector<std::move_only_function<void()>> tasks_;
  std::shared_ptr<Bell> bell_;  // Null once closed. Whoever is ringing it shares it.
};

}  // namespace sayso::net
