#pragma once

#include <atomic>
#include <memory>

namespace anygemm::dropin {

/// A value that is made on first need and never destroyed. Unlike a local static it has no lock that a fork could
/// leave held: threads that race each make one, and all but one are dropped.
template <class Value>
class Once {
 public:
  template <class Make>
  Value& get(const Make& make) {
    Value* value = value_.load(std::memory_order_acquire);
    return value != nullptr ? *value : publish(make);
  }
  [[nodiscard]] bool is_made() const { return value_ != nullptr; }

 private:
  template <class Make>
  [[gnu::cold, gnu::noinline]] Value& publish(const Make& make) {
    std::unique_ptr<Value> fresh(new Value(make()));
    Value* earlier = nullptr;
    return value_.compare_exchange_strong(earlier, fresh.get()) ? *fresh.release() : *earlier;
  }

  std::atomic<Value*> value_ = nullptr;
};

}  // namespace anygemm::dropin
