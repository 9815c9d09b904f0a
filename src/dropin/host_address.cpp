#include "dropin/host_address.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "dropin/once.hpp"

namespace anygemm::dropin {
namespace {

std::uintptr_t number(const void* address) { return reinterpret_cast<std::uintptr_t>(address); }

struct Range {
  std::uintptr_t first = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] bool holds(const void* address) const { return first <= number(address) && number(address) < end; }
};

/// The segment with the program's static arrays and common blocks.
Range static_data() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const std::span segments(reinterpret_cast<const ElfW(Phdr)*>(getauxval(AT_PHDR)), getauxval(AT_PHNUM));
  const auto table = std::ranges::find(segments, PT_PHDR, &ElfW(Phdr)::p_type);
  if (table == segments.end()) return {};
  const std::uintptr_t base = number(segments.data()) - table->p_vaddr;
  Range last;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type == PT_LOAD) last = {base + segment.p_vaddr, base + segment.p_vaddr + segment.p_memsz};
  }
  return last;
}

Range own_stack() {
  pthread_attr_t attributes;
  void* lowest = nullptr;
  std::size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &lowest, &bytes);
    pthread_attr_destroy(&attributes);
  }
  // An unlimited stack is said to reach the next mapping, though later ones may come between.
  constexpr std::size_t kMostBytes = std::size_t{1} << 30;
  return {number(lowest) + bytes - std::min(bytes, kMostBytes), number(lowest) + bytes + 1};
}

/// The heap's end at load time; what was allocated before is merely not known to be host memory.
const std::uintptr_t kHeapStart = number(sbrk(0));
constinit Once<Range> statics;
[[gnu::tls_model("initial-exec")]] constinit thread_local Range stack;

}  // namespace

bool is_surely_host(const void* address) noexcept {
  if (kHeapStart != 0 && Range{kHeapStart, number(sbrk(0))}.holds(address)) return true;
  if (statics.get(static_data).holds(address)) return true;
  if (stack.end == 0) stack = own_stack();
  return stack.holds(address);
}

}  // namespace anygemm::dropin
