#include "dropin/ledger.hpp"

#include <algorithm>
#include <chrono>

#include "dropin/ledger_book.hpp"

namespace anygemm::dropin {
namespace {

/// After so many short calls of a line, one in so many is timed. A prime does not fall in step with a program's loops.
constexpr std::int64_t kSamplingPeriod = 127;
/// In a dry run, the operands of a call of this volume count as copied: it would be worth a GPU.
constexpr double kOffloadVolume = 512.0 * 512 * 512;

std::int64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// How many calls the time of a line's latest one stands for; 0 if it is not timed.
std::int64_t weight_of_latest(const Line& line) {
  const std::int64_t calls = line.calls.get();
  if (line.is_long || calls <= kSamplingPeriod) return 1;
  return calls % kSamplingPeriod == 0 ? kSamplingPeriod : 0;
}

bool reads_c(const Call& call) { return call.routine == Routine::trsm || call.beta.re != 0 || call.beta.im != 0; }

[[gnu::always_inline]] inline Line& count(Page& page, Interface interface, const Call& call, const char* why,
                                          anygemm_route route = ANYGEMM_ROUTE_UNSET, int gpus = 0) {
  const bool transposed = call.a.op == ANYGEMM_TRANS || call.a.op == ANYGEMM_CONJ_TRANS;
  const Kind kind{.interface = interface,
                  .routine = call.routine,
                  .type = static_cast<std::uint8_t>(call.a.type),
                  .route = static_cast<std::uint8_t>(route),
                  .gpus = static_cast<std::uint16_t>(gpus),
                  .reads_c = reads_c(call),
                  .grain = Grain::exact};
  const Shape shape{call.c.rows, call.c.cols, transposed ? call.a.rows : call.a.cols,
                    std::max<std::int64_t>(call.c.batch, 1)};
  Line& line = page.line_for({kind, shape, why});
  line.calls.add(1);
  line.volume.add(shape.volume());
  return line;
}

/// Only the BLAS takes host arrays, so these are its four types.
std::int64_t bytes_of(const anygemm_matrix& x) {
  return x.rows * x.cols * (x.type == ANYGEMM_FLOAT32 ? 4 : x.type == ANYGEMM_COMPLEX128 ? 16 : 8);
}

void note_copies(Page& page, const Call& call, Resident resident) {
  const auto note = [&](const anygemm_matrix& x, int ways) {
    page.note_copy({reinterpret_cast<std::uintptr_t>(x.data), x.rows, x.cols, x.type}, ways * bytes_of(x));
  };
  if (!resident.a) note(call.a, 1);
  if (!resident.b && call.b.data != nullptr && call.b.data != call.a.data) note(call.b, 1);
  if (!resident.c) note(call.c, reads_c(call) ? 2 : 1);
}

}  // namespace

Passing::Passing(Interface interface, const Call& call, const char* why) noexcept {
  Page* page = own_page();
  if (page == nullptr) return;
  Line& line = count(*page, interface, call, why);
  if (weight_of_latest(line) == 0) return;
  if (interface == Interface::blas && line.key.shape.volume() >= kOffloadVolume && is_dry_run()) {
    note_copies(*page, call, {});
  }
  line_ = &line;
  // Reading the clock takes as long as a small product, so that time is measured and left out.
  const std::int64_t before = now();
  start_ = 2 * now() - before;
}

void Passing::stop() noexcept {
  line_->nanoseconds.add(std::max<std::int64_t>(now() - start_, 0) * weight_of_latest(*line_));
}

void note_served(Interface interface, const Call& call, const anygemm_report& report, double seconds,
                 Resident resident) noexcept {
  Page* page = own_page();
  if (page == nullptr) return;
  const anygemm_route route = report.route == ANYGEMM_ROUTE_RESIDUE ? ANYGEMM_ROUTE_RESIDUE : ANYGEMM_ROUTE_VENDOR;
  Line& line = count(*page, interface, call, report.reason, route, report.gpus);
  line.nanoseconds.add(static_cast<std::int64_t>(seconds * 1e9));
  line.bytes_moved.add(report.staged_bytes);
  line.refused_entries.add(report.refused_entries);
  line.moduli.set(std::max(line.moduli.get(), report.moduli));
  if (interface == Interface::blas && report.gpus > 0 && report.staged_bytes > 0) note_copies(*page, call, resident);
}

void note_failure(anygemm_status status, const char* message) noexcept {
  Page* page = own_page();
  if (page == nullptr) return;
  const std::size_t kept = page->faults.size();
  page->note_fault(status, message == nullptr ? "" : message);
  if (page->faults.size() > kept) write_report();
}

}  // namespace anygemm::dropin
