#include "server/audit_batch.hpp"

#include "gate/history.hpp"

namespace sayso::server {

Result<Batch> batch_from(gate::Work& work, std::uint64_t start) {
  const std::uint64_t size = store::count_leaves(work.transaction);
  Batch batch{.start = start};
  for (store::StoredEvent& event : SAYSO_TRY(gate::entries(work, start, size, false)))
    batch.entries.push_back(std::move(event.entry));
  batch.root = audit::root_hash(batch.end(), store::subtrees(work.transaction));
  batch.is_short_of_head = batch.end() < size;
  return batch;
}

}  // namespace sayso::server
