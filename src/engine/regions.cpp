#include "engine/regions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <utility>

#include "anygemm/error.hpp"
#include "core/footprint.hpp"
#include "core/overlap.hpp"
#include "core/storage.hpp"
#include "engine/convoy.hpp"
#include "engine/registry.hpp"
#include "plan/selector.hpp"

namespace anygemm::engine {

struct Mapping {
  Matrix host;
  Footprint footprint;
  Station* station;
  Allocation copy = nullptr;  ///< None on the CPU.
  const Lease* maker = nullptr;
  Index holds = 0;
  /// What its maker wanted back. That is done when the last hold ends, in whatever order the regions do.
  std::vector<Matrix> owed = {};
};

namespace {

struct Table {
  std::shared_mutex mutex;
  std::list<Mapping> mappings;
  std::atomic<bool> empty = true;
};

Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

[[noreturn]] void not_present(const std::string& message) { throw Error(Status::not_present, message); }

/// The mapping that holds all of `x`, if any holds a part.
Mapping* find(const Matrix& x, const std::string& name) {
  for (Mapping& mapping : table().mappings) {
    if (!share_memory(x, mapping.host)) continue;
    if (mapping.footprint.relocate(x, nullptr)) return &mapping;
    not_present(fmt::format("{} is only partly inside the {} x {} array at {} that a region holds", name,
                            mapping.host.rows, mapping.host.cols, mapping.host.data));
  }
  return nullptr;
}

std::string name_of(const Matrix& x) { return fmt::format("the {} x {} array at {}", x.rows, x.cols, x.data); }

Mapping& find_present(const Matrix& x) {
  Mapping* mapping = find(x, name_of(x));
  if (mapping == nullptr) not_present(name_of(x) + " is in no open region");
  return *mapping;
}

bool needs_no_copy(const Matrix& x) { return is_empty(x) || locate(x).memory == Memory::device; }

Matrix copy_of(const Matrix& x, const Mapping& mapping) {
  if (!mapping.copy) return x;
  if (gpus_lost_to_fork())
    throw Error(Status::no_device, "a region holds the array on a GPU, and " + std::string(kForkNote));
  return *mapping.footprint.relocate(x, mapping.copy.get());
}

/// Copies a part of a held array, after all work on its device.
void copy_part(const Matrix& x, const Mapping& mapping, bool to_device) {
  if (!mapping.copy) return;
  const Placed device{copy_of(x, mapping), mapping.station->location()};
  const Placed host{x, locate(x)};
  mapping.station->device().finish_all();
  move_now({to_device ? device : host, to_device ? host : device, *mapping.station});
}

bool copies_in(Access access) { return access == Access::in || access == Access::inout; }
bool copies_out(Access access) { return access == Access::out || access == Access::inout; }

}  // namespace

Lease::Lease(Station& station, std::span<const Clause> clauses) {
  // Wholes before their parts, and `present` last, so that the order of clauses does not matter.
  std::vector<Clause> sorted(clauses.begin(), clauses.end());
  std::ranges::stable_sort(sorted, std::greater{}, [](const Clause& clause) {
    return std::pair(clause.access != Access::present, bytes_of(clause.matrix));
  });

  const std::scoped_lock lock(table().mutex);
  try {
    for (const Clause& clause : sorted) enter(station, clause);
    for (const auto& [mapping, clause] : holds_) {
      if (mapping->maker != this) continue;
      if (copies_in(clause.access)) copy_part(clause.matrix, *mapping, true);
      if (copies_out(clause.access)) mapping->owed.push_back(clause.matrix);
    }
  } catch (...) {
    let_go();
    throw;
  }
}

Lease::~Lease() {
  if (holds_.empty()) return;
  const std::scoped_lock lock(table().mutex);
  let_go();
}

void Lease::enter(Station& station, const Clause& clause) {
  const Matrix& x = clause.matrix;
  if (needs_no_copy(x)) return;
  Mapping* mapping = clause.access == Access::present ? &find_present(x) : find(x, name_of(x));
  if (mapping == nullptr) {
    Mapping fresh{x, Footprint(x), &station, nullptr, this};
    if (!station.worker().is_cpu)
      fresh.copy = station.device().allocate(Memory::device, fresh.footprint.compact_bytes());
    mapping = &table().mappings.emplace_back(std::move(fresh));
    table().empty = false;
  } else if (!station.worker().is_cpu &&
             (!mapping->copy || mapping->station->location().device != station.location().device)) {
    throw Error(Status::invalid_argument, fmt::format("another region holds {} on {}", name_of(x),
                                                      plan::label_of(mapping->station->device().info())));
  }
  holds_.push_back({mapping, clause});
  ++mapping->holds;
}

void Lease::finish() {
  const std::scoped_lock lock(table().mutex);
  std::map<const Mapping*, Index> mine;
  for (const Hold& hold : holds_) ++mine[hold.mapping];
  // In a forked child the copies are out of reach; the parent brings them back.
  std::erase_if(mine, [](const auto& entry) { return entry.second < entry.first->holds || gpus_lost_to_fork(); });

  for (const auto& [mapping, count] : mine) {
    mapping->station->device().finish_all();
    for (const Matrix& x : mapping->owed) copy_part(x, *mapping, false);
  }
  for (const auto& [mapping, clause] : holds_) {
    if (mine.contains(mapping) && mapping->maker != this && copies_out(clause.access))
      copy_part(clause.matrix, *mapping, false);
  }
  let_go();
}

void Lease::let_go() noexcept {
  for (const Hold& hold : std::exchange(holds_, {})) {
    --hold.mapping->holds;
    if (hold.mapping->maker == this) hold.mapping->maker = nullptr;
    // NOLINTNEXTLINE(bugprone-unused-return-value): a child must not free its parent's device memory.
    if (hold.mapping->holds == 0 && gpus_lost_to_fork()) static_cast<void>(hold.mapping->copy.release());
  }
  table().mappings.remove_if([](const Mapping& mapping) { return mapping.holds == 0; });
  table().empty = table().mappings.empty();
}

bool redirect_to_copy(Matrix& x, char name) {
  if (table().empty || x.data == nullptr || is_empty(x)) return false;
  const std::shared_lock lock(table().mutex);
  const Mapping* mapping = find(x, std::string(1, name));
  if (mapping == nullptr || !mapping->copy) return false;
  x = copy_of(x, *mapping);
  return true;
}

Matrix copy_on_device(const Matrix& x) {
  if (needs_no_copy(x)) return x;
  const std::shared_lock lock(table().mutex);
  return copy_of(x, find_present(x));
}

void update(const Matrix& x, bool to_device) {
  if (needs_no_copy(x)) return;
  const std::shared_lock lock(table().mutex);
  copy_part(x, find_present(x), to_device);
}

}  // namespace anygemm::engine

bool anygemm_regions_hold_arrays() { return !anygemm::engine::table().empty; }
