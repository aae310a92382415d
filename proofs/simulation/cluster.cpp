#include "simulation/cluster.hpp"

#include "audit/checkpoint.hpp"
#include "audit/verify.hpp"
#include "gate/admin.hpp"
#include "gate/history.hpp"
#include "gate/requests.hpp"
#include "gate/sequencing.hpp"
#include "policy/load.hpp"
#include "store/migrations.hpp"

namespace sayso::simulation {

class Cluster::Link final : public store::Database {
 public:
  Link(Cluster& cluster, std::size_t node) : cluster_(cluster), node_(node) {}

  void write(Job job, Done done) override { cluster_.take({node_, true, std::move(job), std::move(done)}); }
  void read(Job job, Done done) override { cluster_.take({node_, false, std::move(job), std::move(done)}); }

 private:
  Cluster& cluster_;
  std::size_t node_;
};

class Cluster::Exchange final : public net::Exchange {
 public:
  Exchange(Cluster& cluster, HttpCall call, std::function<void(const net::Response&)> reply)
      : cluster_(cluster), call_(std::move(call)), authorization_("Bearer " + call_.token), reply_(std::move(reply)) {}

  [[nodiscard]] std::string_view method() const override { return call_.method; }
  [[nodiscard]] std::string_view target() const override { return call_.target; }
  [[nodiscard]] std::string_view header(std::string_view name) const override {
    return name == "Authorization" ? authorization_ : std::string_view();
  }
  void read_body(std::move_only_function<void(Result<std::string>)> then) override { then(std::move(call_.body)); }
  void post(std::move_only_function<void()> task) override { cluster_.posted_.push_back(std::move(task)); }
  void respond(net::Response response) override { reply_(response); }

  // No simulated client waits or streams.
  void pause(Duration /*at_most*/, std::move_only_function<void(net::Resumed)> then) override {
    then(net::Resumed::closing);
  }
  void wake() override {}
  void stream(net::Response part, std::move_only_function<void()> /*then*/) override { respond(std::move(part)); }

 private:
  Cluster& cluster_;
  HttpCall call_;
  std::string authorization_;
  std::function<void(const net::Response&)> reply_;
};

struct Cluster::Node {
  Node(Cluster& cluster, std::size_t index)
      : gate(std::make_unique<Link>(cluster, index),
             {.random_bytes = [&cluster](std::size_t count) { return cluster.dice_->bytes(count); }}),
        services{.gate = gate, .receipt_key = cluster.key_, .audit_key = cluster.key_} {}

  gate::Gate gate;
  api::Services services;
};

Cluster::Cluster(const std::vector<approval::Principal>& principals)
    : store_(":memory:", [this] { return now_; }),
      key_(SigningKey::from_seed(setting_up_.bytes(SigningKey::seed_size)).value()),
      nodes_(node_count) {
  store_.execute("PRAGMA temp_store = MEMORY");
  store::migrate(store_).value();
  crash(0);
  without_delay([&] {
    for (const approval::Principal& who : principals) {
      const auto add = [&](gate::Work& work) {
        return gate::add_principal(work, {.kind = who.kind, .name = who.name, .roles = who.roles},
                                   Digest::of(who.name));
      };
      nodes_[0]->gate.run(gate::Access::write, gate::Caller::local_operator(), add).value();
    }
  });
  store_.execute("SAVEPOINT schedule");
}

Cluster::~Cluster() = default;

void Cluster::reset(Dice& dice, Instant start, const Rules& rules) {
  static std::map<const Rules*, policy::Policy> compiled;
  if (!compiled.contains(&rules)) compiled.emplace(&rules, policy::compile(rules.policy_text()).value());
  store_.execute("ROLLBACK TO schedule");
  dice_ = &dice;
  now_ = start;
  posted_.clear();
  for (std::size_t node = 0; node < node_count; ++node) crash(node);
  without_delay([&] {
    const auto publish = [&](gate::Work& work) { return gate::publish_policy(work, compiled.at(&rules)); };
    nodes_[0]->gate.run(gate::Access::write, gate::Caller::local_operator(), publish).value();
  });
}

void Cluster::crash(std::size_t node) {
  std::erase_if(jobs_, [&](const Job& job) { return job.node == node; });
  nodes_[node] = std::make_unique<Node>(*this, node);
}

void Cluster::send(std::size_t node, HttpCall call, std::function<void(const net::Response&)> reply) {
  api::handle(nodes_[node]->services, std::make_shared<Exchange>(*this, std::move(call), std::move(reply)));
  run_posted();  // Nothing posted may be left over for a crash, which ends only the jobs.
}

void Cluster::take(Job job) {
  if (is_prompt_) return commit({&job, 1}, Fate::commits);
  jobs_.push_back(std::move(job));
}

void Cluster::without_delay(const std::function<void()>& work) {
  is_prompt_ = true;
  work();
  is_prompt_ = false;
}

void Cluster::run_some(std::size_t at_most, Fate fate) {
  std::vector<Job> group;
  for (auto job = jobs_.begin() + static_cast<std::ptrdiff_t>(dice_->below(jobs_.size()));
       job != jobs_.end() && group.size() < at_most;) {
    if (group.empty() || (job->node == group.front().node && job->writes && group.front().writes)) {
      group.push_back(std::move(*job));
      job = jobs_.erase(job);
    } else {
      ++job;
    }
  }
  commit(group, fate);
  run_posted();
}

// A job that throws is a fault of the gate's, since this store never fails by itself. So it ends the run.
void Cluster::commit(std::span<Job> group, Fate fate) {
  now_ += Duration(dice_->below(3));
  if (fate == Fate::is_retried || fate == Fate::is_lost) {
    store_.execute("SAVEPOINT undone");
    for (Job& job : group) job.run(store_);
    store_.execute("ROLLBACK TO undone");
    store_.execute("RELEASE undone");
  }
  if (fate != Fate::is_lost) {
    for (Job& job : group) job.run(store_);
  }
  const bool fails = fate == Fate::is_lost || fate == Fate::is_stored_anyway;
  for (Job& job : group) job.done(fails ? fail(Code::unavailable, "the commit failed", "try again") : Result<>());
}

void Cluster::run_posted() {
  while (!posted_.empty()) {
    auto task = std::move(posted_.front());
    posted_.pop_front();
    task();
  }
}

void Cluster::do_background_work(std::size_t node) {
  gate::Gate& gate = nodes_[node]->gate;
  gate.run(gate::Access::read, gate::Caller::system(), gate::sweep_deadlines, [](const Result<bool>&) {});
  without_delay([&] { std::ignore = gate::sequence_some(gate).value(); });
}

void Cluster::export_into(Transcript& transcript) {
  transcript.audit_key = audit::verifier_key(key_);
  const auto read_all = [&](gate::Work& work) -> Result<> {
    const gate::TreeHead head = SAYSO_TRY(gate::tree_head(work));
    for (store::StoredEvent& event : SAYSO_TRY(gate::entries(work, 0, head.size, false)))
      transcript.exported.push_back(std::move(event.entry));
    transcript.exported.push_back(audit::checkpoint_line(audit::sign_checkpoint(key_, head.size, head.root)));
    return {};
  };
  without_delay([&] { nodes_[0]->gate.run(gate::Access::write, gate::Caller::system(), read_all).value(); });
}

}  // namespace sayso::simulation
