#include "dropin/ledger_account.hpp"

#include <algorithm>
#include <functional>

namespace anygemm::dropin {
namespace {

/// Pages are read from files, so no value is trusted as a position.
template <std::size_t kCount>
const char* word_at(const char* const (&words)[kCount], std::size_t position) {
  return position < kCount ? words[position] : "unknown";
}

}  // namespace

void Totals::add(const Totals& more) {
  const double expected = estimated_seconds.value_or(seconds) + more.estimated_seconds.value_or(more.seconds);
  calls += more.calls;
  seconds += more.seconds;
  volume += more.volume;
  bytes_moved += more.bytes_moved;
  refused_entries += more.refused_entries;
  moduli = std::max(moduli, more.moduli);
  if (estimated_seconds || more.estimated_seconds) estimated_seconds = expected;
}

void Account::add(const Page& page) {
  Process& process = processes[page.process];
  process.program = page.program.get();
  for (const Line& line : page.lines) {
    const Totals totals{.calls = line.calls.get(),
                        .seconds = static_cast<double>(line.nanoseconds.get()) / 1e9,
                        .volume = line.volume.get(),
                        .bytes_moved = line.bytes_moved.get(),
                        .refused_entries = line.refused_entries.get(),
                        .moduli = line.moduli.get()};
    if (totals.calls == 0) continue;
    const std::string reason(line.reason < page.reasons.size() ? page.reasons[line.reason].get() : "");
    lines[{line.key.kind, line.key.shape, reason}].add(totals);
    process.calls += totals.calls;
  }
  for (const Copies& copies : page.copies) {
    Repeat& repeat = process.copies[copies.array];
    repeat = {copies.array, repeat.times + copies.times, repeat.bytes + copies.bytes};
  }
  failed_calls += page.failed_calls.get();
  failed_checks += page.failed_checks.get();
  for (const Fault& fault : page.faults) faults.emplace_back(fault.status, fault.message.get());
}

Totals Account::total() const {
  Totals sum;
  for (auto [heading, totals] : lines) {
    if (is_asynchronous(heading.kind)) totals.seconds = 0;
    sum.add(totals);
  }
  return sum;
}

std::vector<Repeat> Account::repeats() const {
  std::vector<Repeat> found;
  for (const auto& [id, process] : processes) {
    for (const auto& [array, repeat] : process.copies) {
      if (repeat.times > 1) found.push_back(repeat);
    }
  }
  std::ranges::sort(found, std::greater{}, &Repeat::bytes);
  return found;
}

const char* name_of(Interface interface) {
  return word_at({"blas", "cublas", "scalapack"}, static_cast<std::size_t>(interface));
}

const char* name_of(Routine routine) {
  return word_at({"gemm", "gemmt", "syrk", "herk", "trsm"}, static_cast<std::size_t>(routine));
}

const char* name_of_type(anygemm_type type) {
  return word_at({"float32", "float64", "complex64", "complex128", "float16", "bfloat16", "int8", "int32"},
                 static_cast<std::size_t>(type) - ANYGEMM_FLOAT32);
}

const char* place_of(const Kind& kind) {
  if (kind.route == ANYGEMM_ROUTE_UNSET) return "application";
  return kind.gpus == 0 ? "cpu" : "gpu";
}

const char* route_of(const Kind& kind) {
  if (kind.route == ANYGEMM_ROUTE_UNSET) return nullptr;
  if (kind.route == ANYGEMM_ROUTE_SKINNY) return "skinny";
  return kind.route == ANYGEMM_ROUTE_RESIDUE ? "residue" : "vendor";
}

double operations_of(const Kind& kind, double volume) {
  return volume * (kind.routine == Routine::gemm ? 2 : 1) * (is_complex(type_of(kind.type)) ? 4 : 1);
}

}  // namespace anygemm::dropin
