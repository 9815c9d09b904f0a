#include "dropin/ledger.hpp"

#include <algorithm>
#include <chrono>

#include "dropin/ledger_book.hpp"
#include "dropin/passing.hpp"

namespace anygemm::dropin {
namespace {

/// In a dry run, the operands of a call of this volume count as copied: it would be worth a GPU.
constexpr double kOffloadVolume = 512.0 * 512 * 512;

/// After so many short calls of a line, one in so many is timed. A prime does not fall in step with a program's loops.
constexpr std::int64_t kSamplingPeriod = 127;

std::int64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

/// A sampled call that takes longer was held up, as by the scheduler, and the calls that it stands for were not.
std::int64_t longest_typical(const Line& line) { return 1000 + 20 * line.nanoseconds.get() / line.calls.get(); }

Line& count(Page& page, Interface interface, const Call& call, const char* why,
            anygemm_route route = ANYGEMM_ROUTE_UNSET, int gpus = 0) {
  const Key key{.kind = {.interface = interface,
                         .routine = call.routine,
                         .type = static_cast<std::uint8_t>(call.a.type),
                         .route = static_cast<std::uint8_t>(route),
                         .gpus = static_cast<std::uint16_t>(gpus),
                         .reads_c = call.reads_c(),
                         .grain = Grain::exact},
                .shape = shape_of(call),
                .why = why};
  Line& line = page.line_for(key);
  line.count(key.shape.volume() * call.share);
  return line;
}

void note_copies(Page& page, const Call& call, Resident resident) {
  const auto note = [&](const anygemm_matrix& x, int ways) {
    page.note_copy({reinterpret_cast<std::uintptr_t>(x.data), x.rows, x.cols, x.type},
                   ways * x.rows * x.cols * size_of(type_of(x.type)));
  };
  if (!resident.a) note(call.a, 1);
  if (!resident.b && call.b.data != nullptr && call.b.data != call.a.data) note(call.b, 1);
  if (!resident.c) note(call.c, call.reads_c() ? 2 : 1);
}

}  // namespace

void note_dry_run(const Call& call) noexcept {
  if (Page* page = own_page(); page != nullptr && shape_of(call).volume() >= kOffloadVolume)
    note_copies(*page, call, {});
}

Passing::Passing(Interface interface, const Call& call, const char* why) noexcept {
  Page* page = own_page();
  if (page == nullptr) return;
  Line& line = count(*page, interface, call, why);
  line_ = &line;
  const std::int64_t calls = line.calls.get();
  if (calls <= line.untimed_up_to) return;
  weight_ = line.untimed_up_to == 0 ? 1 : kSamplingPeriod;
  if (!line.is_long && calls >= kSamplingPeriod) line.untimed_up_to = calls + kSamplingPeriod - 1;
  // Reading the clock takes as long as a small product, so that time is measured and left out.
  const std::int64_t before = now();
  start_ = 2 * now() - before;
}

Passing::~Passing() {
  if (weight_ == 0) return;
  const std::int64_t time = std::max<std::int64_t>(now() - start_, 0);
  line_->nanoseconds.add(weight_ == 1 ? time : time + (weight_ - 1) * std::min(time, longest_typical(*line_)));
}

void note_served(Interface interface, const Call& call, const anygemm_report& report, double seconds,
                 Resident resident) noexcept {
  Page* page = own_page();
  if (page == nullptr) return;
  const anygemm_route route = std::max<anygemm_route>(report.route, ANYGEMM_ROUTE_VENDOR);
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
