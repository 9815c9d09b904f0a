// Work that may crash or hang, done in a child process. The parent must never start a GPU's driver.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "anygemm/error.hpp"
#include "core/arithmetic.hpp"
#include "posix.hpp"

namespace anygemm::cli {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

/// An array in which the parent sees what its children write.
template <class T>
class Shared {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  explicit Shared(std::size_t count = 1) : mapping_(map_shared(count * sizeof(T))) {
    std::uninitialized_value_construct_n(&(*this)[0], count);
  }

  T& operator[](std::size_t index) const { return reinterpret_cast<T*>(mapping_.get())[index]; }
  T* operator->() const { return &(*this)[0]; }
  T& operator*() const { return (*this)[0]; }

 private:
  Mapping mapping_;
};

/// While it lives, a signal that would end this process kills the child at work and throws instead. Its destructor lets
/// the signal take its course, when all that was made after it has been cleaned up.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  std::vector<int> signals_;
};

struct Ending {
  bool succeeded = false;
  bool hung = false;
  std::optional<Status> error;  ///< Of the `Error` that the work threw.
  std::string cause;            ///< Of a failure, such as "signal 11 (Segmentation fault)".
  std::string output;           ///< Standard output and standard error together.

  /// Throws unless it succeeded: the work's own `Error`, or else a `Failure` that names `task`.
  void require(std::string_view task) const;
};

/// The child and its descendants are killed after `seconds`, which start anew whenever `progress` has changed.
Ending run_in_child(const std::function<void()>& work, const Variables& variables, double seconds,
                    const std::function<Index()>& progress = {});

Ending run_program(const Words& command, const Variables& variables, double seconds);

/// What to type into a shell to run `command`.
std::string shell_text(const Words& command, const Variables& variables = {});

}  // namespace anygemm::cli
