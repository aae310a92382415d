#include "notify/notifier.hpp"

#include <list>
#include <thread>

#include "base/clock.hpp"
#include "notify/courier.hpp"
#include "notify/follower.hpp"
#include "notify/slack_clicks.hpp"

namespace sayso::notify {

class Notifier {
 public:
  Notifier(gate::Gate& gate, Config config, const Options& options)
      : context_{gate, std::move(config), options.warn, to_hex(random_bytes(16)), stop_.get_token()} {}
  Notifier(const Notifier&) = delete;
  Notifier& operator=(const Notifier&) = delete;
  ~Notifier() { stop_.request_stop(); }

  Result<> begin() {
    repeat([follower = SAYSO_TRY(Follower::open(context_))]() mutable { return follower.step(); });
    for (const Channel& channel : context_.config.channels) {
      repeat([&courier = couriers_.emplace_back(context_, channel)] { return courier.step(); });
    }
    repeat([this, timer = Timer(Courier::lease / 4)]() mutable -> Result<bool> {
      if (!timer.rings()) return false;
      for (Courier& courier : couriers_) SAYSO_TRY(courier.renew_lease());
      return false;
    });
    if (const auto& slack = context_.config.slack; slack && slack->takes_clicks()) {
      threads_.emplace_back([this] { clicks_.explain_refusals(); });
      if (slack->app_token) {
        threads_.emplace_back([this] {
          pause_for(idle_pause, context_.stop);
          clicks_.listen_on_socket();
        });
      }
    }
    return {};
  }

  [[nodiscard]] const SlackClicks* http_clicks() const {
    return context_.config.slack && context_.config.slack->signing_secret ? &clicks_ : nullptr;
  }

 private:
  static constexpr Duration idle_pause{150};
  static constexpr Duration pause_after_fault = std::chrono::seconds(5);

  // On a thread of its own. `step` returns whether there is more to do at once.
  void repeat(std::move_only_function<Result<bool>()> step) {
    threads_.emplace_back([this, step = std::move(step)]() mutable {
      pause_for(idle_pause, context_.stop);
      while (!stop_.stop_requested()) {
        const Result<bool> more = step();
        if (!more) context_.warn("notify_work_failed", {{"detail", more.error().cause}});
        if (more != true) pause_for(more ? idle_pause : pause_after_fault, context_.stop);
      }
    });
  }

  std::stop_source stop_;
  Context context_;
  SlackClicks clicks_{context_};
  std::list<Courier> couriers_;
  std::vector<std::jthread> threads_;  // Last, so that they are joined before the rest is destroyed.
};

Result<std::shared_ptr<Notifier>> start(gate::Gate& gate, const Options& options) {
  Config config = SAYSO_TRY(load_config(options.file));
  config.public_url = options.public_url;
  auto notifier = std::make_shared<Notifier>(gate, std::move(config), options);
  SAYSO_TRY(notifier->begin());
  return notifier;
}

Result<> take_slack_callback(const Notifier* notifier, const SlackCallback& callback) {
  const SlackClicks* clicks = notifier != nullptr ? notifier->http_clicks() : nullptr;
  if (clicks == nullptr) {
    return fail(Code::not_found, "this server takes no clicks from Slack by HTTP",
                "give slack.signing_secret in the file named by --notify");
  }
  return clicks->take_callback(callback, wall_clock());
}

}  // namespace sayso::notify
